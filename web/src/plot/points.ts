// The points of every panel, on one WebGL canvas.

import { everyRow } from "../columns";
import { el } from "../dom";
import { LAYER } from "../shading";
import type { Camera } from "./camera";

const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 shade;
uniform mat3x4 projection;
uniform vec2 screen;
uniform vec3 paper;
uniform float size, opacity, solid;
flat out vec4 color;
flat out float radius, rimShade;
void main() {
  vec3 place = vec4(position, 1.0) * projection;
  float layer = shade.a;
  bool dimmed = layer == ${LAYER.dimmed}.0;
  float depth = solid > 0.0 ? 0.45 * place.z + (dimmed ? 0.5 : -0.5) : 0.5 - 0.25 * layer;
  bool drawn = layer != ${LAYER.hidden}.0 && abs(position.x) <= 2.0;
  gl_Position = drawn ? vec4((2.0 * place.xy / screen - 1.0) * vec2(1, -1), depth, 1) : vec4(2, 2, 2, 1);
  radius = size / 2.0;
  gl_PointSize = size + 1.0;
  // Far points fade towards the paper, which shows depth.
  float fade = dimmed ? 0.72 : solid * 0.3 * (place.z + 1.0) * (place.z + 1.0) / 2.0;
  // A darker rim parts large points that overlap.
  rimShade = dimmed ? 0.0 : 0.22 * smoothstep(2.0, 4.0, radius);
  color = vec4(mix(shade.rgb / 255.0, paper, fade), opacity);
}`;

const FRAGMENT = `#version 300 es
precision mediump float;
flat in vec4 color;
flat in float radius, rimShade;
out vec4 pixel;
void main() {
  float away = length(gl_PointCoord - 0.5) * (2.0 * radius + 1.0);
  float cover = min(radius + 0.5 - away, 1.0);
  if (cover < 0.2) discard;
  float rim = rimShade * smoothstep(radius - 1.8, radius - 0.6, away);
  pixel = vec4(color.rgb * (1.0 - rim), color.a * cover);
}`;

/** One panel's points, and where its top left corner is on the canvas. */
export interface Batch {
  camera: Camera;
  shades: Uint32Array;
  left: number;
  top: number;
}

export class Points {
  readonly canvas = el("canvas", { className: "points" });
  private readonly gl: WebGL2RenderingContext;
  private readonly program: WebGLProgram;
  /** For each panel, its two buffers and the arrays that they hold. */
  private readonly held: { buffer: WebGLBuffer; array?: ArrayBufferView }[] = [];
  private paper = [1, 1, 1];
  private ratio = 1;

  constructor(rows: number) {
    const gl = this.canvas.getContext("webgl2", {
      alpha: false,
      antialias: false,
      preserveDrawingBuffer: true,
    });
    if (!gl) throw new Error("it needs WebGL 2, which this browser lacks or has switched off");
    this.gl = gl;
    this.program = link(gl);
    gl.useProgram(this.program);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, shuffled(rows), gl.STATIC_DRAW);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
  }

  get lost(): boolean {
    return this.gl.isContextLost();
  }

  /** Starts a picture of this size in CSS pixels, on paper of a colour given as #rrggbb or #rgb. */
  clear(width: number, height: number, ratio: number, paper: string): void {
    const { gl, canvas } = this;
    const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (canvas.width !== across || canvas.height !== down)
      Object.assign(canvas, { width: across, height: down });
    this.ratio = ratio;
    const digits = (paper.length - 1) / 3;
    const part = (at: number) => Number.parseInt(paper.slice(1 + at * digits, 1 + (at + 1) * digits), 16);
    this.paper = [0, 1, 2].map((at) => part(at) / (16 ** digits - 1));
    gl.disable(gl.SCISSOR_TEST);
    gl.clearColor(this.paper[0], this.paper[1], this.paper[2], 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.SCISSOR_TEST);
  }

  /** Adds a stretch of the rows, taken in a shuffled order so that no class hides another. */
  draw(batches: Batch[], from: number, to: number): void {
    const { gl, ratio } = this;
    const uniform = (name: string) => gl.getUniformLocation(this.program, name);
    batches.forEach(({ camera, shades, left, top }, panel) => {
      const { width, height } = camera;
      const [x, y, across, down] = [left, top + height, width, height].map((v) => Math.round(v * ratio));
      gl.viewport(x, this.canvas.height - y, across, down);
      gl.scissor(x, this.canvas.height - y, across, down);
      this.supply(panel, 0, camera.cloud.positions, 3, gl.FLOAT);
      this.supply(panel, 1, shades, 4, gl.UNSIGNED_BYTE);
      const { size, opacity } = camera.dot();
      gl.uniformMatrix3x4fv(uniform("projection"), false, camera.projection().flat());
      gl.uniform2f(uniform("screen"), width, height);
      gl.uniform3fv(uniform("paper"), this.paper);
      gl.uniform1f(uniform("size"), size * ratio);
      gl.uniform1f(uniform("opacity"), opacity);
      gl.uniform1f(uniform("solid"), Number(camera.solid));
      gl.drawElements(gl.POINTS, to - from, gl.UNSIGNED_INT, from * 4);
    });
  }

  private supply(panel: number, location: number, array: ArrayBufferView, parts: number, type: number): void {
    const { gl } = this;
    this.held[panel * 2 + location] ??= { buffer: gl.createBuffer() };
    const held = this.held[panel * 2 + location];
    gl.bindBuffer(gl.ARRAY_BUFFER, held.buffer);
    if (held.array !== array) gl.bufferData(gl.ARRAY_BUFFER, array, gl.DYNAMIC_DRAW);
    held.array = array;
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, parts, type, false, 0, 0);
  }
}

function link(gl: WebGL2RenderingContext): WebGLProgram {
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, VERTEX] as const,
    [gl.FRAGMENT_SHADER, FRAGMENT] as const,
  ]) {
    const shader = gl.createShader(kind) as WebGLShader;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (gl.getProgramParameter(program, gl.LINK_STATUS)) return program;
  throw new Error(`WebGL refused its shaders: ${gl.getProgramInfoLog(program)}`);
}

/** Fisher and Yates's shuffle, from a fixed seed. */
function shuffled(rows: number): Uint32Array {
  const order = everyRow(rows);
  for (let at = rows - 1, random = 1; at > 0; at--) {
    random = (Math.imul(random, 1664525) + 1013904223) >>> 0;
    const [other, row] = [Math.floor((random / 2 ** 32) * (at + 1)), order[at]];
    order[at] = order[other];
    order[other] = row;
  }
  return order;
}
