//! Tables for a terminal.

/// The first column goes to the left, and the others to the right.
pub fn aligned(table: &[Vec<String>]) -> Vec<String> {
    let mut lines = vec![String::new(); table.len()];
    for column in 0..table[0].len() {
        let cells = table.iter().map(|line| &line[column]);
        let width = cells.clone().map(|cell| cell.chars().count()).max();
        let width = width.unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &match column {
                0 => format!("{cell:<width$}"),
                _ => format!("  {cell:>width$}"),
            };
        }
    }
    lines
}
