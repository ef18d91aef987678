//! The roofline: each kernel's arithmetic rate over its intensity, under what the target could do.

use std::fmt::Write;

use trefoil::Profile;

use super::html::escape;

/// The plot's corners in the picture.
const LEFT: f64 = 50.0;
const RIGHT: f64 = 420.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = 210.0;

/// Both axes are logarithmic, and span this many powers of ten.
const DECADES: f64 = 5.0;
const LEAST_INTENSITY: f64 = 0.01;

/// Nothing, unless a kernel computes with floats.
pub fn picture(profiles: &[Profile]) -> String {
    let Some(first) = profiles.iter().find(|profile| profile.total().flops > 0) else {
        return String::new();
    };
    let (peak, bandwidth) =
        (first.estimate.peak_flops as f64, first.estimate.memory_bandwidth as f64);
    let share = |value: f64, least: f64| ((value / least).log10() / DECADES).clamp(0.0, 1.0);
    let x = |intensity| LEFT + (RIGHT - LEFT) * share(intensity, LEAST_INTENSITY);
    let y = |rate| BOTTOM - (BOTTOM - TOP) * share(rate, peak / 10_f64.powf(DECADES));

    let mut svg = format!(
        "<figure><svg viewBox=\"0 0 440 250\" role=\"img\" aria-label=\"Roofline\">\n\
         <path class=\"axis\" d=\"M{LEFT} {TOP}V{BOTTOM}H{RIGHT}\"/>\n\
         <path class=\"roof\" d=\"M{LEFT} {:.1}L{:.1} {TOP}H{RIGHT}\"/>\n\
         <text x=\"235\" y=\"244\" text-anchor=\"middle\">operations on floats for each byte from memory</text>\n",
        y(bandwidth * LEAST_INTENSITY),
        x(peak / bandwidth),
    );
    for intensity in [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0] {
        let _ = writeln!(
            svg,
            "<text x=\"{:.1}\" y=\"226\" text-anchor=\"middle\">{intensity}</text>",
            x(intensity)
        );
    }
    for percent in [0.01, 0.1, 1.0, 10.0, 100.0] {
        let _ = writeln!(
            svg,
            "<text x=\"45\" y=\"{:.1}\" text-anchor=\"end\">{percent}%</text>",
            y(peak * percent / 100.0) + 4.0
        );
    }
    for profile in profiles.iter().filter(|profile| profile.total().flops > 0) {
        let total = profile.total();
        let bytes = total.memory_transactions * profile.estimate.transaction_bytes;
        let x = x(total.flops as f64 / bytes.max(1) as f64);
        let y = y(total.flops as f64 / total.cycles.max(1) as f64);
        let (side, anchor) = if x > (LEFT + RIGHT) / 2.0 { (-7.0, "end") } else { (7.0, "start") };
        let _ = writeln!(
            svg,
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4\"/><text x=\"{:.1}\" y=\"{:.1}\" text-anchor=\"{anchor}\">{}</text>",
            x + side,
            y + 4.0,
            escape(&profile.kernel)
        );
    }
    svg + "</svg><figcaption>The share of the peak rate. Memory is the limit under the slope, and arithmetic under the flat part.</figcaption></figure>\n"
}
