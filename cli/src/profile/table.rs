//! A profile as a table for the terminal.

use trefoil::Profile;

use super::columns::{COLUMNS, NO_LINE, cells, summary, used_columns, verdict};

/// The most characters of a source line that are shown.
const SOURCE_WIDTH: usize = 72;

struct Row {
    line: String,
    cells: [String; COLUMNS.len()],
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
                cells: cells(profile, counts).map(|cell| cell.text),
                source: source.map(|c| if c.is_control() { ' ' } else { c }).collect(),
            });
        }
    }
    rows.push(Row {
        line: "total".into(),
        cells: cells(profile, &profile.total()).map(|cell| cell.text),
        source: String::new(),
    });

    let width = |column: usize| rows.iter().map(|row| row.cells[column].len()).max().unwrap_or(0);
    let columns: Vec<_> =
        used_columns(profile).into_iter().map(|column| (column, width(column))).collect();
    let mut table =
        format!("Kernel `{}`: {}\n{}\n", profile.kernel, summary(profile), verdict(profile));
    for Row { line, cells, source } in &rows {
        let cells = columns.iter().map(|&(column, width)| format!("  {:>width$}", cells[column]));
        table += format!("{line:>5}{}  {source}", cells.collect::<String>()).trim_end();
        table.push('\n');
    }
    table
}
