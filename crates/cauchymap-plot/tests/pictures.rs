//! Pictures read back as pixels.

use cauchymap_plot::{Colors, Scene};

/// The coloured pixels left of the legend, as column, row and colour.
fn colored(scene: &Scene) -> Vec<(usize, usize, [u8; 3])> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(scene.png())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    let pixels = bytes.as_chunks::<3>().0.iter().enumerate();
    pixels
        .map(|(at, &p)| (at % width, at / width, p))
        .filter(|&(x, _, p)| x < 1240 && p[0].abs_diff(p[2]) > 40)
        .collect()
}

fn span(values: impl Iterator<Item = usize> + Clone) -> f32 {
    (values.clone().max().unwrap() - values.min().unwrap()) as f32
}

#[test]
fn both_axes_have_one_scale() {
    let pixels = colored(&Scene::new("", &[0.0, 0.0, 400.0, 100.0], 2, None));
    let diameter = span(pixels.iter().filter(|p| p.0 < 600).map(|p| p.0));
    let (across, up) =
        (span(pixels.iter().map(|p| p.0)) - diameter, span(pixels.iter().map(|p| p.1)) - diameter);
    assert!((across / up - 4.0).abs() < 0.05, "{across} by {up}");
}

#[test]
fn the_last_class_does_not_hide_the_first() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut points: Vec<f32> = (0..20_000).map(|_| random.f32()).collect();
    points.extend_from_within(..);
    let colors =
        Colors::categories("", (0..20_000).map(|row| Some(if row < 10_000 { "blue" } else { "orange" })));
    let pixels = colored(&Scene::new("", &points, 2, Some(&colors)));
    let blue = pixels.iter().filter(|p| p.2[2] > p.2[0]).count() as f32 / pixels.len() as f32;
    assert!((0.35..0.65).contains(&blue), "{blue}");
}

#[test]
fn odd_maps_still_give_a_picture() {
    for dims in [1, 2, 3, 5] {
        assert!(colored(&Scene::new("none", &[], dims, None)).is_empty());
        for [a, b] in [[1.0, 1.0], [f32::NAN, 2.0], [-1e30, 1e30], [0.0, 1e-30]] {
            let points = [vec![a; dims], vec![b; dims]].concat();
            let colors = Colors::categories("Région\n", [Some("Ж"); 2]);
            assert!(
                !colored(&Scene::new("two", &points, dims, Some(&colors))).is_empty(),
                "{dims}: {a}, {b}"
            );
        }
    }
}
