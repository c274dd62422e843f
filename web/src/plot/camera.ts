// From a map's coordinates to places on the screen. The projection is parallel, so it is one affine map.

export type Point = [x: number, y: number];

/** The weights of x, y and z, and a constant. */
export type Axis = [number, number, number, number];

/** Pixels from the left, pixels from the top, and depth from -1 (near) to 1. */
export type Projection = [Axis, Axis, Axis];

/** A map's first three axes, centred and scaled into the unit ball. NaN marks a row with no place. */
export class Cloud {
  readonly positions: Float32Array;
  /** Half the extent along each axis. */
  readonly halves: number[];
  readonly placed: number = 0;

  constructor(
    coordinates: Float32Array,
    readonly dims: number,
  ) {
    const rows = coordinates.length / dims;
    const positions = new Float32Array(rows * 3);
    const extents = [0, 1, 2].map((axis) => (axis < dims ? extent(coordinates, axis, dims) : [0, 0]));
    const widest = Math.max(...extents.map(([low, high]) => (high - low) / 2));
    extents.slice(0, dims).forEach(([low, high], axis) => {
      const [middle, scale] = [(low + high) / 2, 1 / (widest || 1)];
      for (let row = 0; row < rows; row++) {
        positions[row * 3 + axis] = (coordinates[row * dims + axis] - middle) * scale;
      }
    });
    this.halves = extents.map(([low, high]) => (high - low) / 2 / (widest || 1));
    if (dims === 1) {
      // A line of points hides its density, so they are spread into a band by the golden ratio.
      for (let row = 0; row < rows; row++) positions[row * 3 + 1] = (((row * 0.618034) % 1) - 0.5) * 0.2;
      this.halves[1] = 0.1;
    }
    let farthest = 0;
    for (let at = 0; at < positions.length; at += 3) {
      const square = positions[at] ** 2 + positions[at + 1] ** 2 + positions[at + 2] ** 2;
      if (square > farthest) farthest = square;
      if (square >= 0) this.placed++;
    }
    const radius = Math.sqrt(farthest) || 1;
    for (let at = 0; at < positions.length; at++) positions[at] /= radius;
    this.positions = positions;
    this.halves = this.halves.map((half) => half / radius);
  }
}

function extent(coordinates: Float32Array, axis: number, dims: number): number[] {
  let [low, high] = [Infinity, -Infinity];
  for (let at = axis; at < coordinates.length; at += dims) {
    if (coordinates[at] < low) low = coordinates[at];
    if (coordinates[at] > high) high = coordinates[at];
  }
  return low <= high ? [low, high] : [0, 0];
}

export class Camera {
  width = 1;
  height = 1;
  zoom = 1;
  /** The point of the picture plane that is at the middle of the screen. */
  private center: Point = [0, 0];
  private yaw = 0;
  private pitch = 0;

  constructor(public cloud: Cloud) {
    this.fit();
  }

  get solid(): boolean {
    return this.cloud.dims > 2;
  }

  get middle(): Point {
    return [this.width / 2, this.height / 2];
  }

  /** Pixels to a unit. */
  get scale(): number {
    const [halfX, halfY] = this.solid ? [1, 1] : this.cloud.halves.map((half) => Math.max(half, 1e-3));
    const margin = Math.min(this.solid ? 12 : 44, this.width / 10, this.height / 10);
    return this.zoom * Math.min((this.width / 2 - margin) / halfX, (this.height / 2 - margin) / halfY);
  }

  fit(): void {
    this.zoom = 1;
    this.center = [0, 0];
    [this.yaw, this.pitch] = this.solid ? [0.5, 0.35] : [0, 0];
  }

  pan(dx: number, dy: number): void {
    this.center = this.toPlane([this.width / 2 - dx, this.height / 2 - dy]);
  }

  orbit(dx: number, dy: number): void {
    this.yaw += dx / 160;
    this.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pitch + dy / 160));
  }

  zoomBy(factor: number, fixed = this.middle): void {
    const anchor = this.toPlane(fixed);
    this.zoom = Math.max(0.25, Math.min(20_000, this.zoom * factor));
    const moved = this.toScreen(anchor);
    this.pan(fixed[0] - moved[0], fixed[1] - moved[1]);
  }

  toPlane([x, y]: Point): Point {
    const [[atX, atY], scale] = [this.center, this.scale];
    return [atX + (x - this.width / 2) / scale, atY + (y - this.height / 2) / scale];
  }

  toScreen([x, y]: Point): Point {
    const [[atX, atY], scale] = [this.center, this.scale];
    return [this.width / 2 + (x - atX) * scale, this.height / 2 + (y - atY) * scale];
  }

  projection(): Projection {
    const [cosYaw, sinYaw] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const [cosPitch, sinPitch] = [Math.cos(this.pitch), Math.sin(this.pitch)];
    const [[left, top], scale] = [this.toScreen([0, 0]), this.scale];
    return [
      [scale * cosYaw, 0, scale * sinYaw, left],
      [-scale * sinPitch * sinYaw, -scale * cosPitch, scale * sinPitch * cosYaw, top],
      [cosPitch * sinYaw, -sinPitch, -cosPitch * cosYaw, 0],
    ];
  }

  project([x, y, z]: Iterable<number>): Point {
    const [across, down] = this.projection().map(([a, b, c, d]) => a * x + b * y + c * z + d);
    return [across, down];
  }

  placeOf(row: number): Point {
    return this.project(this.cloud.positions.subarray(row * 3, row * 3 + 3));
  }

  shows([x, y]: Point): boolean {
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  /** A point's width in pixels and its opacity: the more crowded the screen, the smaller and fainter. */
  dot(): { size: number; opacity: number } {
    const crowd = (Math.max(this.cloud.placed, 1) * 800 ** 2) / (this.width * this.height * this.zoom ** 2);
    const size = Math.max(1.3, Math.min(11, 32 / crowd ** 0.24));
    return {
      size,
      opacity: this.solid ? 1 : Math.max(0.25, Math.min(0.92, 1.4 - 0.18 * Math.log10(crowd))),
    };
  }
}
