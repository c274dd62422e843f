// Numbers as people read them.

export const whole = (count: number): string => count.toLocaleString("en-US");

export const counted = (count: number, noun: string): string =>
  `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A few significant digits, but every digit before the point. */
export function rounded(value: number, digits = 4): string {
  if (!Number.isFinite(value)) return "";
  const size = Math.abs(value);
  return String(
    size >= 10 ** (digits - 1) && size < 1e15 ? Math.round(value) : Number(value.toPrecision(digits)),
  );
}

/** An effect size. As in the command's report, none is shown as larger than 20. */
export const signed = (value: number): string =>
  `${value < 0 ? "−" : "+"}${Math.min(20, Math.abs(value)).toFixed(1)}`;

/** Never 0% for some, nor 100% for nearly all. */
export function percent(share: number): string {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** The fewest digits that give the same number in single precision, as in the output table. */
export function single(value: number): string {
  if (!Number.isFinite(value)) return "";
  let digits = 6;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

export const shortened = (text: string, most: number): string =>
  text.length > most ? `${[...text.slice(0, most)].slice(0, -1).join("")}…` : text;
