//! Text in aligned columns.

/// The first cell of each row is set to the left and the rest to the right, up to `numbers` of them.
pub fn columns(rows: &[Vec<String>], numbers: usize) -> String {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |at| {
        rows.iter().filter_map(|row| row.get(at)).map(|cell: &String| cell.chars().count()).max()
    };
    let widths: Vec<_> = (0..count).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |(at, (cell, &width)): (usize, (&String, &usize))| match at {
            1.. if at <= numbers => format!("{cell:>width$}  "),
            _ => format!("{cell:width$}  "),
        };
        let cells: String = row.iter().zip(&widths).enumerate().map(cell).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
