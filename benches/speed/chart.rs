//! Groups of horizontal bars, in SVG.

const WIDTH: f64 = 720.0;
const ROW: f64 = 18.0;
const BARS_START: f64 = 230.0;
const LONGEST_BAR: f64 = 430.0;

/// A group has a value for each of `names`, or NaN. The first is highlighted.
pub fn bars(title: &str, names: &[&str], groups: &[(&str, Vec<f64>)]) -> String {
    let values = groups.iter().flat_map(|(_, values)| values);
    let scale = LONGEST_BAR / values.copied().fold(0.0, f64::max);
    let text = |x: f64, y: f64, style: &str, text: &str| {
        format!("<text x='{x:.0}' y='{}' {style}>{text}</text>\n", y + 13.0)
    };
    let bold = "font-weight='bold'";

    let mut body = text(12.0, 10.0, bold, title);
    let mut y = 1.5 * ROW;
    for (group, values) in groups {
        y += 0.5 * ROW;
        body += &text(12.0, y, bold, group);
        let bars = names.iter().zip(values).enumerate();
        for (index, (name, value)) in bars.filter(|(_, (_, value))| !value.is_nan()) {
            let (length, fill) = (
                value * scale,
                if index == 0 { "#c8501e" } else { "#8a94a0" },
            );
            body += &text(BARS_START - 8.0, y, "text-anchor='end'", name);
            body += &format!(
                "<rect x='{BARS_START}' y='{}' width='{length:.1}' height='14' fill='{fill}'/>\n",
                y + 2.0
            );
            body += &text(BARS_START + length + 6.0, y, "", &format!("{value:.0}"));
            y += ROW;
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{}' \
         font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n",
        y + ROW
    )
}
