//! Trees in a model file. Lists of unequal length are joined, and stored beside their lengths.

use ip_prob::Error as DataError;
use ip_trees::{Binning, Cuts, Difference, Feature, Forest, Key, Model, Split, Statistic};
use ndarray::{Array1, Array2, aview1, aview2};

use crate::member::Shape;
use crate::tensors::{Element, RestoreError, Tensors};

pub(crate) fn store(model: &Model, tensors: &mut Tensors) {
    tensors.nest("binning.", |tensors| {
        store_binning(model.binning(), tensors)
    });
    for (index, forest) in model.forests().iter().enumerate() {
        tensors.nest(&format!("forest.{index}."), |tensors| {
            store_forest(forest, tensors)
        });
    }
}

pub(crate) fn restore(tensors: &Tensors, shape: &Shape) -> Result<Model, RestoreError> {
    let binning = restore_binning(&tensors.within("binning."), shape)?;
    let mut forests = Vec::new();
    while tensors.has(&format!("forest.{}.leaves", forests.len())) {
        let prefix = format!("forest.{}.", forests.len());
        forests.push(restore_forest(&tensors.within(&prefix))?);
    }
    Ok(Model::new(shape.classes, binning, forests)?)
}

fn list<T: Element>(tensors: &Tensors, name: &str) -> Result<Vec<T>, RestoreError> {
    let values: Array1<T> = tensors.get(name)?;
    Ok(values.to_vec())
}

fn records<const N: usize>(tensors: &Tensors, name: &str) -> Result<Vec<[u32; N]>, RestoreError> {
    let values: Array2<u32> = tensors.get(name)?;
    DataError::check_count("values in a record", N, values.ncols())?;
    let record = |row| std::array::from_fn(|place| values[[row, place]]);
    Ok((0..values.nrows()).map(record).collect())
}

fn put_lists<T: Element>(tensors: &mut Tensors, name: &str, lists: &[&[T]]) {
    let lengths = Vec::from_iter(lists.iter().map(|list| list.len() as u32));
    tensors.put(&format!("{name}.lengths"), aview1(&lengths));
    tensors.put(name, aview1(&lists.concat()));
}

fn lists<T: Element>(tensors: &Tensors, name: &str) -> Result<Vec<Vec<T>>, RestoreError> {
    let values = list(tensors, name)?;
    let mut rest = &values[..];
    let mut lists = Vec::new();
    for length in list::<u32>(tensors, &format!("{name}.lengths"))? {
        let list = rest.split_off(..length as usize);
        lists.push(
            list.ok_or_else(|| format!("`{name}` is too short"))?
                .to_vec(),
        );
    }
    Ok(lists)
}

fn store_binning(binning: &Binning, tensors: &mut Tensors) {
    let mut categories = Vec::new();
    let mut all_cuts = Vec::new();
    let mut pairs = Vec::new();
    let mut slopes = Vec::new();
    for feature in &binning.features {
        match feature {
            Feature::Category(bins) => categories.push(&bins[..]),
            Feature::Number(cuts) => all_cuts.push(cuts),
            Feature::Difference(difference, cuts) => {
                pairs.push([difference.column as u32, difference.other as u32]);
                slopes.push(difference.slope);
                all_cuts.push(cuts);
            }
        }
    }
    let edges = Vec::from_iter(all_cuts.iter().map(|cuts| &cuts.edges[..]));
    let missing = Vec::from_iter(all_cuts.iter().map(|cuts| cuts.missing));
    put_lists(tensors, "categories", &categories);
    put_lists(tensors, "edges", &edges);
    tensors.put("missing", aview1(&missing));
    tensors.put("differences", aview2(&pairs));
    tensors.put("slopes", aview1(&slopes));
}

fn restore_binning(tensors: &Tensors, shape: &Shape) -> Result<Binning, RestoreError> {
    const TOO_FEW: &str = "the trees have too few features";
    let mut categories = lists(tensors, "categories")?.into_iter();
    let mut all_cuts = std::iter::zip(lists(tensors, "edges")?, list(tensors, "missing")?)
        .map(|(edges, missing)| Cuts { edges, missing });
    let mut features = Vec::new();
    for column in 0..shape.columns {
        features.push(if shape.categorical_columns.contains(&column) {
            Feature::Category(categories.next().ok_or(TOO_FEW)?)
        } else {
            Feature::Number(all_cuts.next().ok_or(TOO_FEW)?)
        });
    }
    let pairs = records(tensors, "differences")?;
    for ([column, other], slope) in pairs.into_iter().zip(list(tensors, "slopes")?) {
        let difference = Difference {
            column: column as usize,
            other: other as usize,
            slope,
        };
        features.push(Feature::Difference(
            difference,
            all_cuts.next().ok_or(TOO_FEW)?,
        ));
    }
    Ok(Binning { features })
}

fn store_forest(forest: &Forest, tensors: &mut Tensors) {
    let of_split = |split: &Split| [split.feature, split.low.into(), split.high.into()];
    let splits = Vec::from_iter(forest.splits.iter().map(of_split));
    tensors.put("depth", aview1(&[forest.depth as u32]));
    tensors.put("splits", aview2(&splits));
    tensors.put("start", aview1(&forest.start));
    tensors.put("leaves", aview1(&forest.leaves));

    let mut keys = Vec::new();
    let mut all_cells = Vec::new();
    let mut all_bins = Vec::new();
    for Statistic { key, cells, bins } in &forest.statistics {
        keys.push([key.column as u32, key.other as u32, key.stride]);
        all_cells.push(&cells[..]);
        all_bins.push(bins.as_slice().expect("bins are made row by row"));
    }
    tensors.put("keys", aview2(&keys));
    put_lists(tensors, "cells", &all_cells);
    put_lists(tensors, "bins", &all_bins);
}

fn restore_forest(tensors: &Tensors) -> Result<Forest, RestoreError> {
    let mut statistics = Vec::new();
    let tables = std::iter::zip(lists(tensors, "cells")?, lists(tensors, "bins")?);
    for ([column, other, stride], (cells, bins)) in
        records(tensors, "keys")?.into_iter().zip(tables)
    {
        let key = Key {
            column: column as usize,
            other: other as usize,
            stride,
        };
        let width = cells.len() + 1;
        let bins = Array2::from_shape_vec((bins.len() / width, width), bins)?;
        statistics.push(Statistic { key, cells, bins });
    }
    let mut splits = Vec::new();
    for [feature, low, high] in records(tensors, "splits")? {
        splits.push(Split {
            feature,
            low: low.try_into()?,
            high: high.try_into()?,
        });
    }
    let [depth]: [u32; 1] = list(tensors, "depth")?[..].try_into()?;
    Ok(Forest {
        statistics,
        depth: depth as usize,
        splits,
        start: list(tensors, "start")?,
        leaves: list(tensors, "leaves")?,
    })
}
