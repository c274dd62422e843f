//! The colours of classes and of numbers.

use crate::mark::{Rgb, Shape, mix, rgb};

/// Four tens, each with a shape of its own. A search spread them in Oklab, for full colour vision and for
/// each of the three kinds of dichromacy at once, and widest within a ten.
pub(crate) const PALETTE: [u32; 40] = [
    0x326eb4, 0xfa821e, 0x6e9678, 0xb43c0a, 0xb46ef0, 0x5a2800, 0xdc96be, 0x50befa, 0xf0d200, 0x280a82,
    0x8c1e64, 0x82f082, 0xaa7800, 0x0a4632, 0x2896b4, 0x3c46c8, 0x64be96, 0x460064, 0xc83c6e, 0xc8be28,
    0x78643c, 0x46b428, 0xa07896, 0x5a0096, 0x820028, 0x32f0f0, 0x785adc, 0x28506e, 0xe66edc, 0xa0d28c,
    0x6e648c, 0x783c00, 0xf05a6e, 0x3c3278, 0xfab464, 0x9696f0, 0x501432, 0x96d2fa, 0x00963c, 0x7828aa,
];

/// Viridis (Smith and van der Walt, CC0) at every tenth.
const RAMP: [u32; 11] = [
    0x440154, 0x482374, 0x404387, 0x345e8d, 0x29788e, 0x20908c, 0x22a784, 0x44be70, 0x79d151, 0xbdde26,
    0xfde724,
];

/// Rows with no value, and classes too rare for the palette.
pub const GREY: Rgb = rgb(0xc8c8c8);
/// The rows of a map that has no colours.
pub const PLAIN: Rgb = rgb(PALETTE[0]);

/// The colour at a share of the way up the colour bar.
pub fn ramp(share: f64) -> Rgb {
    let place = share.clamp(0.0, 1.0) as f32 * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    mix(rgb(RAMP[below]), rgb(RAMP[below + 1]), place - below as f32)
}

/// The shape that goes with a class's colour.
pub(crate) fn shape_of(color: Rgb) -> Shape {
    let place = PALETTE.iter().position(|&hex| rgb(hex) == color).unwrap_or(0);
    [Shape::Disc, Shape::Triangle, Shape::Square, Shape::Diamond][place / 10]
}

#[cfg(test)]
mod tests {
    use super::*;

    type Square = [[f32; 3]; 3];

    /// Full vision; then protanopia, deuteranopia and tritanopia (Machado, Oliveira and Fernandes 2009).
    const EYES: [Square; 4] = [
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.052]],
        [[0.3673, 0.8606, -0.228], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
        [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
    ];

    fn oklab(color: Rgb, eye: Square) -> [f32; 3] {
        let times = |square: Square, v: [f32; 3]| square.map(|row| crate::camera::dot(row, v));
        let linear = color
            .map(|c| f32::from(c) / 255.0)
            .map(|c| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) });
        let cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]];
        let axes = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];
        times(axes, times(cones, times(eye, linear).map(|c| c.clamp(0.0, 1.0))).map(f32::cbrt))
    }

    #[test]
    fn colour_blind_readers_tell_the_classes_apart() {
        let colors = PALETTE.map(rgb);
        for (at, &a) in colors.iter().enumerate() {
            for (&b, eye) in colors[..at].iter().flat_map(|b| EYES.map(|eye| (b, eye))) {
                let (x, y) = (oklab(a, eye), oklab(b, eye));
                let distance = (x[0] - y[0]).hypot(x[1] - y[1]).hypot(x[2] - y[2]);
                let least = if shape_of(a) == shape_of(b) { 0.085 } else { 0.04 };
                assert!(distance > least, "{a:?} and {b:?} are {distance} apart");
            }
        }
    }
}
