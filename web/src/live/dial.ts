// One setting, as a slider on a logarithmic scale and as a box to type in.

import { el } from "../dom";

export class Dial {
  readonly element: HTMLElement;
  private readonly slider = el("input", { type: "range", step: "0.01" });
  private readonly box = el("input", { type: "text", inputMode: "decimal" });
  /** Whether the user has moved or typed something that is yet to be obeyed or refused. */
  private held = false;
  private values: number[] = [];

  /** `change` gets the numbers in the box, which commas part. */
  constructor(name: string, hint: string, change: (values: number[]) => Promise<unknown>) {
    this.element = el("div", { className: "dial", title: hint }, el("span", {}, name), this.slider, this.box);
    this.slider.ariaLabel = `${name} slider`;
    this.box.ariaLabel = name;
    this.slider.oninput = () => {
      this.held = true;
      this.box.value = String(Number(Math.exp(this.slider.valueAsNumber).toPrecision(2)));
    };
    this.box.oninput = () => {
      this.held = true;
    };
    const submit = async () => {
      const text = this.box.value;
      await change(text.split(",").map((part) => Number(part.trim() || Number.NaN)));
      this.held = this.box.value !== text;
      this.show(this.values);
    };
    this.slider.onchange = submit;
    this.box.onchange = submit;
  }

  setRange(least: number, most: number): void {
    [this.slider.min, this.slider.max] = [String(Math.log(least)), String(Math.log(most) + 0.005)];
  }

  /** No values hide the dial. */
  show(values: number[]): void {
    this.values = values;
    this.element.hidden = values.length === 0;
    if (this.held || values.length === 0) return;
    this.box.value = values.join(",");
    this.slider.valueAsNumber = Math.log(Math.max(...values));
    this.slider.ariaValueText = this.box.value;
  }
}
