//! Pictures read back as pixels and as text.

use cauchymap_plot::{Colors, Key, Panel, Scene, Style};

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

/// The words on the map, which alone have a rim, with the middle of their baseline.
fn labels(scene: &Scene) -> Vec<(String, [f32; 2])> {
    let label = |line: &str| {
        let quoted: Vec<&str> = line.split('"').collect();
        let words = line.split(['<', '>']).nth(2).unwrap();
        (words.to_owned(), [quoted[1].parse().unwrap(), quoted[3].parse().unwrap()])
    };
    scene.svg().lines().filter(|line| line.contains("aria-hidden")).map(label).collect()
}

fn uniform(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(3);
    (0..count).map(|_| random.f32()).collect()
}

fn share_of_blue(points: &[f32]) -> f32 {
    let rows = points.len() / 2;
    let colors =
        Colors::categories("", (0..rows).map(|row| Some(if row < rows / 2 { "blue" } else { "orange" })));
    let pixels = colored(&Scene::new("", points, 2, Some(&colors)));
    pixels.iter().filter(|p| p.2[2] > p.2[0]).count() as f32 / pixels.len() as f32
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
    let twice: Vec<f32> =
        [0.0, 1e-5].iter().flat_map(|shift| uniform(10_000).into_iter().map(move |v| v + shift)).collect();
    for points in [twice, vec![1.0; 400]] {
        let blue = share_of_blue(&points);
        assert!((0.35..0.65).contains(&blue), "{blue}");
    }
}

#[test]
fn odd_maps_still_give_a_picture() {
    for dims in [1, 2, 3, 5] {
        assert!(!Scene::new("none", &[], dims, None).svg().contains("<circle"));
        for [a, b] in [[1.0, 1.0], [f32::NAN, 2.0], [-1e30, 1e30], [0.0, 1e-30]] {
            let points = [vec![a; dims], vec![b; dims]].concat();
            let colors = Colors::categories("Région\n", [Some("Ж"), Some("")]);
            let style = Style { width: Some(200), ..Style::default() };
            let scene = Scene::of(&[vec![Panel::new(&points, dims, Some(&colors))]], &style);
            assert!(!colored(&scene).is_empty() && !scene.svg().contains("NaN"), "{dims}: {a}, {b}");
        }
    }
}

#[test]
fn only_classes_that_keep_together_are_tagged() {
    let points = uniform(2000);
    let side = |(row, point): (usize, &[f32])| {
        Some(if point[0] < 0.3 { "left" } else { ["odd", "even", "third"][row % 3] })
    };
    let colors = Colors::categories("", points.chunks(2).enumerate().map(side));
    let tags = labels(&Scene::new("", &points, 2, Some(&colors)));
    assert!(matches!(&tags[..], [(words, [x, _])] if words == "left" && *x < 400.0), "{tags:?}");
}

#[test]
fn crowded_names_do_not_overlap() {
    let mut points = uniform(60);
    points[0] = 5.0;
    let style = Style { names: (10..40).map(|row| row.to_string()).collect(), ..Style::default() };
    let names = labels(&Scene::of(&[vec![Panel::new(&points, 2, None)]], &style));
    assert_eq!(names.len(), 30);
    for (at, (_, a)) in names.iter().enumerate() {
        assert!(names[..at].iter().all(|(_, b)| (a[0] - b[0]).abs() > 26.0 || (a[1] - b[1]).abs() > 20.0));
    }
}

#[test]
fn ordered_classes_run_along_the_bar() {
    let order = ["low", "unused", "high"].map(String::from);
    let colors = Colors::ranks("", [Some("high"), None, Some("low"), Some("unsure")], &order);
    let Key::Classes(classes) = colors.key() else { panic!("not classes") };
    assert!(classes.iter().map(|class| &class.name).eq(["low", "high", "other", "no value"]));
    let (ramp, grey) = (cauchymap_plot::ramp, cauchymap_plot::GREY);
    assert_eq!(colors.of_rows(), [ramp(1.0), grey, ramp(0.0), grey]);
}

#[test]
fn a_letter_that_no_font_has_is_reported() {
    let missing = |title| Scene::new(title, &[0.0, 0.0], 2, None).missing_letters();
    assert!(missing("a\u{10fffd}").is_some_and(|note| note.contains('\u{10fffd}')));
    assert_eq!(missing("Ωμέγα, Жук, crème"), None);
}
