//! Draws each contender's time as a multiple of the plain function's, in SVG.

use crate::report::{Role, Row};

const SERIES: [(Role, &str); 8] = [
    (Role::Paladium, "#1d4ed8"),
    (Role::FastMath, "#60a5fa"),
    (Role::ByHand, "#111827"),
    (Role::Enzyme, "#c2410c"),
    (Role::EnzymeFastMath, "#fb923c"),
    (Role::Jax, "#15803d"),
    (Role::Tapes, "#9ca3af"),
    (Role::Duals, "#a855f7"),
];

/// The powers of ten at the ends of the axis.
const DECADES: [i32; 2] = [-1, 3];
const WIDTH: f64 = 780.0;
const MARGIN: f64 = 90.0;
const BAR: f64 = 7.0;
const GAP: f64 = 14.0;

fn position(ratio: f64) -> f64 {
    let [low, high] = DECADES.map(f64::from);
    MARGIN + ((ratio.log10() - low) / (high - low)).clamp(0.002, 1.0) * (WIDTH - 1.5 * MARGIN)
}

/// A group of bars for each workload, on a logarithmic axis.
pub fn svg(rows: &[Row]) -> String {
    let (mut shapes, top) = (Vec::new(), 60.0);
    let text = |x: f64, y: f64, anchor, words: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{words}</text>"#)
    };
    let bar = |x: f64, y: f64, width: f64, height: f64, colour: &str| {
        format!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#)
    };
    shapes.push(text(MARGIN, 20.0, "start", "Time of the value and the gradient, divided by that of the function"));
    for (at, (role, colour)) in SERIES.into_iter().enumerate() {
        let x = MARGIN + 84.0 * at as f64;
        shapes.extend([bar(x, 34.0, 10.0, 10.0, colour), text(x + 14.0, 43.0, "start", role.name())]);
    }
    let (mut bars, mut y) = (Vec::new(), top);
    for row in rows {
        let first = y;
        for (role, colour) in SERIES {
            if let Some(seconds) = row.best(&[role]) {
                bars.push(bar(MARGIN, y, position(seconds / row.seconds[&Role::Function]) - MARGIN, BAR - 1.0, colour));
                y += BAR;
            }
        }
        bars.push(text(MARGIN - 8.0, f64::midpoint(first, y) + 4.0, "end", row.name));
        y += GAP;
    }
    for ratio in (DECADES[0]..=DECADES[1]).map(|power| 10f64.powi(power)) {
        shapes.push(bar(position(ratio), top - 4.0, 1.0, y - top, "#d1d5db"));
        shapes.push(text(position(ratio), y + 10.0, "middle", &ratio.to_string()));
    }
    let (height, shapes) = (y + 20.0, [shapes, bars].concat().join("\n"));
    let canvas = format!(r#"width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12""#);
    let background = bar(0.0, 0.0, WIDTH, height, "white");
    format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {canvas}>\n{background}\n{shapes}\n</svg>\n")
}
