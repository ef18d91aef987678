//! A profile as one web page that needs nothing else, with the source as a heat map.

use trefoil::{Counts, Profile};

use super::columns::{COLUMNS, NO_LINE, cells, summary, warnings};

/// The lines shown around those that ran.
const CONTEXT: u32 = 4;

pub fn page(profiles: &[Profile]) -> String {
    let kernels: String = profiles.iter().map(kernel).collect();
    let kernels = if kernels.is_empty() { "<p>No kernel was launched.</p>\n" } else { &kernels };
    let legend = COLUMNS.map(|(name, meaning)| format!("<dt>{name}</dt><dd>{meaning}</dd>\n"));
    let (before, rest) =
        include_str!("page.html").split_once("KERNELS").expect("the page has a place for them");
    [before, kernels, &rest.replace("LEGEND", &legend.concat())].concat()
}

fn kernel(profile: &Profile) -> String {
    let headings =
        COLUMNS.map(|(name, meaning)| format!("<th title=\"{meaning}\">{name}</th>")).concat();
    let all = profile.lines.values().flat_map(|lines| lines.values());
    let hottest = all.map(|counts| counts.instructions).max().unwrap_or(0).max(1);
    let row = |label: &str, counts: Option<&Counts>, source: &str| {
        let heat =
            counts.map_or(0.0, |counts| (counts.instructions as f64 / hottest as f64).min(1.0));
        let texts = counts.map(|counts| cells(profile, counts)).unwrap_or_default();
        let cell = |(text, warns): (&String, bool)| {
            format!("<td{}>{text}</td>", if warns { " class=\"waste\"" } else { "" })
        };
        let cells: String =
            texts.iter().zip(counts.map(warnings).unwrap_or_default()).map(cell).collect();
        format!(
            "<tr style=\"--heat:{heat:.3}\"><th>{label}</th>{cells}<td class=\"source\">{}</td></tr>\n",
            escape(source)
        )
    };

    let mut rows = String::new();
    for (file, lines) in &profile.lines {
        if let Some(counts) = lines.get(&0) {
            rows += &row("", Some(counts), NO_LINE);
            continue;
        }
        rows += &format!("<tr class=\"file\"><td colspan=\"8\">{}</td></tr>\n", escape(file));
        let text: Vec<_> = profile.sources.get(file).iter().flat_map(|text| text.lines()).collect();
        let near = |&line: &u32| line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT);
        let mut shown = 0;
        for line in lines.keys().flat_map(near) {
            let source = text.get(line as usize - 1);
            if line > shown && (source.is_some() || lines.contains_key(&line)) {
                if shown > 0 && line > shown + 1 {
                    rows += &row("⋮", None, "");
                }
                rows += &row(&line.to_string(), lines.get(&line), source.unwrap_or(&""));
                shown = line;
            }
        }
    }
    format!(
        "<h2>{}</h2>\n<p>{}</p>\n<table>\n<thead><tr><th>line</th>{headings}<th></th></tr></thead>\n\
         <tbody>\n{rows}</tbody>\n<tfoot>{}</tfoot>\n</table>\n",
        escape(&profile.kernel),
        escape(&summary(profile)),
        row("total", Some(&profile.total()), ""),
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
