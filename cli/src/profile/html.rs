//! A profile as one web page that needs nothing else: a summary, then the source as a heat map.

use std::cmp::Reverse;

use trefoil::{Counts, Profile};

use super::columns::{COLUMNS, NO_LINE, cells, summary, used_columns, verdict};
use super::{comparison, roofline};

/// The lines shown around those that ran.
const CONTEXT: u32 = 4;
const HOTTEST_LINES: usize = 8;

/// `earlier` is a run to compare with.
pub fn page(profiles: &[Profile], earlier: &[Profile]) -> String {
    let section = |(number, profile)| {
        kernel(number, profile, comparison::counterpart(profile, profiles, earlier))
    };
    let contents = if profiles.is_empty() {
        "<p>No kernel was launched.</p>\n".to_owned()
    } else {
        let kernels: String = profiles.iter().enumerate().map(section).collect();
        format!(
            "<div class=\"summary\"><div>{}{}</div>\n{}</div>\n{kernels}",
            overview(profiles),
            hottest_lines(profiles),
            roofline::picture(profiles)
        )
    };
    let legend = COLUMNS.map(|(name, meaning)| format!("<dt>{name}</dt><dd>{meaning}</dd>\n"));
    let (before, rest) =
        include_str!("page.html").split_once("KERNELS").expect("the page has a place for them");
    [before, &contents, &rest.replace("LEGEND", &legend.concat())].concat()
}

fn percent(cycles: u64, profiles: &[Profile]) -> f64 {
    let all: u64 = profiles.iter().map(|profile| profile.total().cycles).sum();
    100.0 * cycles as f64 / all.max(1) as f64
}

fn overview(profiles: &[Profile]) -> String {
    let row = |(number, profile): (usize, &Profile)| {
        let (cycles, estimate) = (profile.total().cycles, &profile.estimate);
        format!(
            "<tr><td class=\"source\"><a href=\"#k{number}\">{}</a></td><td>{}</td><td>{cycles}</td><td>{:.0}%</td><td>{}</td><td>{}%</td></tr>\n",
            escape(&profile.kernel),
            profile.launches,
            percent(cycles, profiles),
            estimate.bound().unwrap_or_default(),
            estimate.resources.occupancy,
        )
    };
    format!(
        "<table><thead><tr><th class=\"source\">kernel</th><th>launches</th><th>cycles</th><th>share</th><th>bound by</th><th>occupancy</th></tr></thead>\n{}</table>\n",
        profiles.iter().enumerate().map(row).collect::<String>()
    )
}

fn hottest_lines(profiles: &[Profile]) -> String {
    let mut found = Vec::new();
    for (number, profile) in profiles.iter().enumerate() {
        for (position, (file, lines)) in profile.lines.iter().enumerate() {
            let known = lines.iter().filter(|(line, _)| **line > 0);
            found
                .extend(known.map(|(&line, counts)| (counts.cycles, number, position, file, line)));
        }
    }
    found.sort_by_key(|found| Reverse(found.0));
    let mut rows = String::new();
    for (cycles, number, position, file, line) in found.into_iter().take(HOTTEST_LINES) {
        let profile = &profiles[number];
        let source = profile.sources.get(file).and_then(|text| text.lines().nth(line as usize - 1));
        rows += &format!(
            "<tr><td>{:.0}%</td><td class=\"place\"><a href=\"#k{number}f{position}l{line}\">{}:{line}</a></td><td class=\"source\">{}</td></tr>\n",
            percent(cycles, profiles),
            escape(&profile.kernel),
            escape(source.unwrap_or_default().trim()),
        );
    }
    format!("<h3>Hottest lines</h3>\n<table>\n{rows}</table>\n")
}

fn kernel(number: usize, profile: &Profile, earlier: Option<&Profile>) -> String {
    let columns = used_columns(profile);
    let heading =
        |&column: &usize| format!("<th title=\"{}\">{}</th>", COLUMNS[column].1, COLUMNS[column].0);
    let all = profile.lines.values().flat_map(|lines| lines.values());
    let hottest = all.map(|counts| counts.cycles).max().unwrap_or(0).max(1);
    let row = |label: &str, counts: Option<&Counts>, source: &str| {
        let heat = counts.map_or(0.0, |counts| (counts.cycles as f64 / hottest as f64).min(1.0));
        let cells = counts.map(|counts| cells(profile, counts)).unwrap_or_default();
        let cell = |&column: &usize| {
            let class = if cells[column].is_waste { " class=\"waste\"" } else { "" };
            format!("<td{class}>{}</td>", cells[column].text)
        };
        let cells: String = columns.iter().map(cell).collect();
        format!(
            "<tr style=\"--heat:{heat:.3}\"><th>{label}</th>{cells}<td class=\"source\">{source}</td></tr>\n"
        )
    };

    let mut rows = String::new();
    for (position, (file, lines)) in profile.lines.iter().enumerate() {
        if let Some(counts) = lines.get(&0) {
            rows += &row("", Some(counts), NO_LINE);
            continue;
        }
        rows += &format!(
            "<tr class=\"file\"><td colspan=\"{}\">{}</td></tr>\n",
            columns.len() + 2,
            escape(file)
        );
        let text: Vec<_> = profile.sources.get(file).iter().flat_map(|text| text.lines()).collect();
        let near = |&line: &u32| line.saturating_sub(CONTEXT).max(1)..=line.saturating_add(CONTEXT);
        let mut shown = 0;
        for line in lines.keys().flat_map(near) {
            let source = text.get(line as usize - 1);
            if line > shown && (source.is_some() || lines.contains_key(&line)) {
                if shown > 0 && line > shown + 1 {
                    rows += &row("⋮", None, "");
                }
                let label = format!("<span id=\"k{number}f{position}l{line}\">{line}</span>");
                let isa = profile.isa.get(file).and_then(|lines| lines.get(&line));
                rows += &row(&label, lines.get(&line), &source_cell(source.unwrap_or(&""), isa));
                shown = line;
            }
        }
    }
    format!(
        "<h2 id=\"k{number}\">{}</h2>\n<p>{}. {}.</p>\n{}<table>\n<thead><tr><th>line</th>{}<th></th></tr></thead>\n\
         <tbody>\n{rows}</tbody>\n<tfoot>{}</tfoot>\n</table>\n",
        escape(&profile.kernel),
        escape(&summary(profile)),
        escape(&verdict(profile)),
        earlier.map(|earlier| changes(earlier, profile)).unwrap_or_default(),
        columns.iter().map(heading).collect::<String>(),
        row("total", Some(&profile.total()), ""),
    )
}

/// A line that has instructions opens to show them.
fn source_cell(source: &str, isa: Option<&Vec<String>>) -> String {
    let source = escape(source);
    match isa {
        Some(isa) => format!(
            "<details><summary>{source}</summary><pre>{}</pre></details>",
            escape(&isa.join("\n"))
        ),
        None => source,
    }
}

fn changes(earlier: &Profile, now: &Profile) -> String {
    let row = |cells: [String; 4]| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"));
    let rows: String = comparison::rows(earlier, now).into_iter().map(row).collect();
    format!("<table class=\"changes\">\n{rows}</table>\n")
}

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
