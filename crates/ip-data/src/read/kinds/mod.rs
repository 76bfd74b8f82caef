//! Gives each column its type, or leaves it out.

mod sides;
mod times;
mod useless;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ndarray::{Array2, ArrayView1, ArrayViewMut1};

use super::columns::{Kind, Selection, positional};
use super::grid::{Grid, text_index};
use super::labels::sort_names;
use super::text::Marks;
use super::{Format, Note, Problem, Wanted, quoted, some_of, spelling};
use crate::{SideRole, Table};
use useless::Reason;
pub use useless::is_named_as_identifier;

/// `marks` are those of the file's earlier batches.
pub(super) fn table(
    grid: &mut Grid,
    selection: &Selection,
    wanted: Wanted,
    format: &Format,
    marks: &mut Marks,
    note: &mut Note,
) -> Result<Table, Problem> {
    let shape = (grid.rows(), selection.features.len());
    let mut values = Array2::from_shape_vec(shape, std::mem::take(&mut grid.cells)).expect("whole rows");
    let mut has_text = vec![false; shape.1];
    grid.texts.iter().filter_map(|text| text.feature).for_each(|feature| has_text[feature] = true);
    let (mut kept, mut categories, mut left_out) =
        (Vec::new(), BTreeMap::new(), BTreeMap::<Reason, Vec<String>>::new());
    let mut side_columns = Vec::new();
    let mut declared = BTreeSet::new();
    for (feature, (&(place, kind), cells)) in selection.features.iter().zip(values.columns_mut()).enumerate()
    {
        let mut column = Column { grid, selection, place, cells };
        let name = &selection.names[place];
        if kind == Kind::IgnoredIdentifier {
            side_columns.extend(sides::read(&column, SideRole::Identifier)?);
            continue;
        }
        if kind == Kind::Side {
            for &(_, role) in selection.sides.iter().filter(|side| side.0 == place) {
                side_columns.extend(sides::read(&column, role)?);
            }
            continue;
        }
        let categorical = kind == Kind::Categories
            || (kind == Kind::Undecided && has_text[feature] && column.is_mostly_text());
        let (mut names, mut merged) = (None, None);
        if categorical {
            names = Some(column.number_categories(kind == Kind::Undecided, &mut merged));
        } else if has_text[feature] {
            column.clear_bad_cells(format.bad_cells_missing, kind, note)?;
        }
        grid.marks.get(feature).filter(|_| !categorical).into_iter().for_each(|its| marks.merge(its, 0));
        let reason = (kind == Kind::Undecided).then(|| match &names {
            Some(names) => useless::categories(column.cells.view(), names),
            None => useless::numbers(
                column.cells.view(),
                name,
                place == 0 && selection.positions.is_some(),
                shape.1 > 1,
            ),
        });
        if let Some(reason) = reason.flatten() {
            if reason.may_identify() {
                side_columns.extend(sides::read(&column, SideRole::Identifier)?);
            }
            left_out.entry(reason).or_default().push(quoted(name));
            continue;
        }
        if let Some([first, second]) = merged {
            note(format!(
                "In {}, spellings such as {first} and {second} count as one category. --categorical keeps them apart.",
                quoted(name)
            ));
        }
        categories.extend(names.map(|names| (kept.len(), names)));
        if kind != Kind::Undecided && matches!(wanted, Wanted::All(_)) {
            declared.insert(kept.len());
        }
        kept.push(feature);
    }
    marks.check()?;
    for (reason, names) in left_out {
        note(format!("Left out as {reason}: {}.{}", some_of(names, 12), reason.remedy()));
    }
    let names = match wanted {
        Wanted::Known(known) => known.columns.iter().map(|(name, _)| name.clone()).collect(),
        Wanted::All(_) if shape.0 == 0 => return Err("there are no rows".into()),
        Wanted::All(_) if kept.is_empty() => return Err("no columns are left beside the label".into()),
        Wanted::All(_) => {
            kept.iter().map(|&feature| selection.names[selection.features[feature].0].clone()).collect()
        }
    };
    let values = keep_columns(values, &kept);
    Ok(Table {
        names,
        values,
        categories,
        declared,
        side_columns,
        positions: selection.positions,
        ..Table::default()
    })
}

/// In place, so that a large table is never held twice.
fn keep_columns(values: Array2<f64>, kept: &[usize]) -> Array2<f64> {
    let (rows, width) = values.dim();
    if kept.len() == width {
        return values;
    }
    let mut cells = values.into_raw_vec_and_offset().0;
    for row in 0..rows {
        kept.iter()
            .enumerate()
            .for_each(|(to, from)| cells[row * kept.len() + to] = cells[row * width + from]);
    }
    cells.truncate(rows * kept.len());
    Array2::from_shape_vec((rows, kept.len()), cells).expect("whole rows")
}

struct Column<'a> {
    grid: &'a Grid,
    selection: &'a Selection,
    /// In the file.
    place: usize,
    cells: ArrayViewMut1<'a, f64>,
}

/// Whether text is a number in a form that is not read: with a currency, a percent sign, a unit
/// after a space, or thousands separators.
fn is_dressed_number(text: &str) -> bool {
    let number = text
        .rsplit_once(' ')
        .filter(|(_, unit)| unit.chars().count() <= 4 && !unit.contains(|c: char| c.is_ascii_digit()))
        .map_or(text, |(number, _)| number);
    let bare = number.trim_matches(|letter: char| letter.is_whitespace() || "$€£¥%()<>+-".contains(letter));
    bare.contains(|letter: char| letter.is_ascii_digit())
        && bare
            .chars()
            .all(|letter| letter.is_ascii_digit() || letter.is_whitespace() || ".,'’".contains(letter))
        && !useless::is_date(text)
}

impl<'a> Column<'a> {
    fn text(&self, cell: f64) -> Option<&'a str> {
        text_index(cell).map(|index| &*self.grid.texts[index].text)
    }

    fn name(&self) -> String {
        let name = &self.selection.names[self.place];
        if name.is_empty() { positional(self.place) } else { name.clone() }
    }

    /// A cell's place, for a message.
    fn locate(&self, row: usize) -> String {
        self.grid.place(row, self.place, self.selection)
    }

    /// A cell's text or number, for a message.
    fn shown(&self, row: usize) -> String {
        self.text(self.cells[row]).map_or_else(|| self.cells[row].to_string(), String::from)
    }

    fn is_mostly_text(&self) -> bool {
        let vote = |&cell: &f64| match self.text(cell) {
            Some(text) if !is_dressed_number(text) => 1,
            None if cell.is_nan() => 0,
            _ => -1,
        };
        // Many different numbers beside a few words are measurements with a stand-in for the unknown.
        let (mut numbers, mut words) = (HashSet::new(), HashSet::new());
        for &cell in self.cells.iter().take(10_000) {
            words.extend(self.text(cell));
            numbers.extend((!cell.is_nan()).then_some(cell.to_bits()));
        }
        self.cells.iter().map(vote).sum::<i64>() > 0 && numbers.len() <= 10 + 2 * words.len()
    }

    fn clear_bad_cells(&mut self, allowed: bool, kind: Kind, note: &mut Note) -> Result<(), Problem> {
        let bad = self.cells.iter().enumerate().filter_map(|(row, &cell)| Some((row, self.text(cell)?)));
        let (unit, count) = (self.grid.unit, bad.clone().count());
        let cells =
            some_of(bad.map(|(row, text)| format!("{} on {unit} {}", quoted(text), self.grid.lines[row])), 6);
        let column = self.selection.describe(self.place);
        if !allowed {
            let others = if kind == Kind::Undecided {
                ", --categorical to read the column as text, or --ignore to leave it out"
            } else {
                ""
            };
            return Err(format!(
                "{column} holds numbers, but {count} of its cells are not plain, finite ones: {cells}.\n\
                 Mend them, or use --bad-cells missing to treat them as missing{others}"
            ));
        }
        note(format!("Taken as missing in {column}: {cells}."));
        self.cells.mapv_inplace(|cell| if cell.is_nan() { f64::NAN } else { cell });
        Ok(())
    }

    /// Turns each cell into the index of its category. If spellings are to be merged and some
    /// are, `merged` gets two of them.
    fn number_categories(&mut self, merge: bool, merged: &mut Option<[String; 2]>) -> Vec<String> {
        let (mut names, mut by_key, mut by_bits) = (Vec::<String>::new(), HashMap::new(), HashMap::new());
        for row in 0..self.cells.len() {
            let (cell, text) = (self.cells[row], self.text(self.cells[row]));
            if cell.is_nan() && text.is_none() {
                continue;
            }
            self.cells[row] = *by_bits.entry(cell.to_bits()).or_insert_with(|| {
                let name = text.map_or_else(|| (cell + 0.0).to_string(), String::from);
                let index =
                    *by_key.entry(if merge { spelling(&name) } else { name.clone() }).or_insert(names.len());
                match names.get(index) {
                    None => names.push(name),
                    Some(first) if *first != name => {
                        *merged = merged.take().or_else(|| Some([quoted(first), quoted(&name)]));
                    }
                    Some(_) => {}
                }
                index as f64
            });
        }
        // By spelling first, so that letter case does not change the order.
        let mut keys =
            Vec::from_iter(names.iter().map(|name| if merge { spelling(name) } else { name.clone() }));
        let places = sort_names(&mut keys);
        self.cells.mapv_inplace(|cell| if cell.is_nan() { cell } else { f64::from(places[cell as usize]) });
        names.into_iter().zip(places).for_each(|(name, place)| keys[place as usize] = name);
        keys
    }
}

fn observed(cells: ArrayView1<'_, f64>) -> impl Iterator<Item = f64> + Clone {
    cells.into_iter().copied().filter(|cell| !cell.is_nan())
}
