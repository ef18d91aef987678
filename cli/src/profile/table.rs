//! A profile as a table for the terminal.

use trefoil::Profile;

use super::columns::{COLUMNS, NO_LINE, cells, summary};

/// The most characters of a source line that are shown.
const SOURCE_WIDTH: usize = 72;

struct Row {
    line: String,
    cells: [String; 6],
    source: String,
}

pub fn table(profile: &Profile) -> String {
    let headings = COLUMNS.map(|column| column.0.to_owned());
    let mut rows = vec![Row { line: "line".into(), cells: headings, source: String::new() }];
    for (file, lines) in &profile.lines {
        let text: Vec<_> = profile.sources.get(file).iter().flat_map(|text| text.lines()).collect();
        if !file.is_empty() {
            rows.push(Row {
                line: String::new(),
                cells: Default::default(),
                source: format!("-- {file}"),
            });
        }
        for (&line, counts) in lines {
            let source =
                line.checked_sub(1).map_or(Some(&NO_LINE), |index| text.get(index as usize));
            let source = source.unwrap_or(&"").trim().chars().take(SOURCE_WIDTH);
            rows.push(Row {
                line: if line == 0 { String::new() } else { line.to_string() },
                cells: cells(profile, counts),
                source: source.map(|c| if c.is_control() { ' ' } else { c }).collect(),
            });
        }
    }
    rows.push(Row {
        line: "total".into(),
        cells: cells(profile, &profile.total()),
        source: String::new(),
    });

    // A column that only has its heading is left out.
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row.cells[column].len());
        widths.clone().skip(1).any(|width| width > 0).then(|| widths.max().unwrap_or(0))
    };
    let widths: Vec<_> = (0..COLUMNS.len()).map(width).collect();
    let mut table = format!("Kernel `{}`: {}\n", profile.kernel, summary(profile));
    for Row { line, cells, source } in &rows {
        let cells = cells
            .iter()
            .zip(&widths)
            .filter_map(|(cell, &width)| Some(format!("  {cell:>0$}", width?)));
        table += format!("{line:>5}{}  {source}", cells.collect::<String>()).trim_end();
        table.push('\n');
    }
    table
}
