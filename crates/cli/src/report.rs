use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ip_data::Dataset;
use ip_eval::Outcomes;
use ip_pipeline::{Explanation, Pipeline, Schema, TrainingRow};
use ip_plot::{Axis, Chart, Content, Marker, Page, Series};
use ip_prob::{Labels, Predictions};
use ip_terminal::output::{note, percent, write_to};

use crate::pictures::{self, Gallery, TrainingOption};
use crate::scores::Scores;
use crate::source::{Data, SavedModel};

/// Rows in each list, and reasons for each row.
const LISTED_ROWS: usize = 10;
const REASONS: usize = 4;

const MAP_POINTS: usize = 5000;

/// With more classes, the commonest confusions are listed in place of the matrix.
const MATRIX_CLASSES: usize = 30;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    training: TrainingOption,

    /// Where to write the page
    #[arg(short, long, value_name = "REPORT.html")]
    output: PathBuf,
}

struct Writer<'a> {
    page: Page,
    pipeline: &'a Pipeline,
    data: &'a Dataset,
    predicted: &'a Predictions,
    gallery: Option<Gallery<'a>>,
}

impl Report {
    pub fn run(&self, offline: bool) -> Result<()> {
        self.model.check_output(&self.output, &self.data)?;
        self.training.check_output(&self.output)?;
        let pipeline = self.model.open()?;
        let gallery = self.training.open(&pipeline, offline)?;
        let data = self.data.load_for(&pipeline, false, offline)?;
        ensure!(data.rows() > 0, "{}: there are no rows", self.data);
        if gallery.is_none()
            && pictures::remembers_images(&pipeline)
            && data.features.photos().is_some()
        {
            note("To show the training photos too, give --training their folder.");
        }
        let predicted = pipeline
            .predict(&data.features)
            .map_err(|error| self.data.blame(error))?;
        // Names alone: the page is for sharing, and a path may say more than its owner wants.
        let [model, file] = [self.model.path.clone(), self.data.to_string().into()].map(|path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        let mut writer = Writer {
            page: Page::new(&format!("{model} on {file}")),
            pipeline: &pipeline,
            data: &data,
            predicted: &predicted,
            gallery,
        };
        writer.write()?;
        write_to(Some(&self.output), |out| {
            Ok(out.write_all(writer.page.html().as_bytes())?)
        })
    }
}

fn text(text: impl Into<String>) -> Content {
    Content::Text(text.into())
}

/// As many rows as a list holds, in rising order of `key`. The others are never sorted.
fn lowest(mut rows: Vec<usize>, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let order = |a: &usize, b: &usize| key(*a).total_cmp(&key(*b)).then(a.cmp(b));
    if rows.len() > LISTED_ROWS {
        rows.select_nth_unstable_by(LISTED_ROWS, order);
        rows.truncate(LISTED_ROWS);
    }
    rows.sort_by(order);
    rows
}

impl<'a> Writer<'a> {
    fn write(&mut self) -> Result<()> {
        let description = self.pipeline.description();
        let labelled =
            Vec::from_iter((0..self.data.rows()).filter(|&row| self.label(row).is_some()));
        self.page.paragraph(&format!(
            "The model ({}) was fitted on {} rows. Here it predicts {} for {} rows, of which {} have a label. Rows count from 1.",
            self.pipeline.settings().name(), description.training_rows, description.label, self.data.rows(), labelled.len()
        ));
        if labelled.is_empty() {
            self.map()?;
        } else {
            let truth = self.pipeline.truth(self.data)?.select(&labelled);
            let predicted = self.predicted.log_probabilities.select(&labelled);
            let outcomes = Outcomes::new(&predicted, &truth)?;
            self.quality(&outcomes)?;
            self.confusions(&labelled, &truth, &outcomes);
            self.map()?;
            let log_true = |place: usize| {
                predicted
                    .view()
                    .get((place, truth.indices()[place] as usize))
                    .copied()
                    .unwrap_or(f64::NEG_INFINITY)
            };
            let wrong =
                Vec::from_iter((0..labelled.len()).filter(|&place| {
                    predicted.top_class(place) != truth.indices()[place] as usize
                }));
            self.page.heading("Worst mistakes");
            self.page.paragraph(&format!(
                "Wrong predictions: {}. These gave their label the least probability.",
                wrong.len()
            ));
            self.list(
                lowest(wrong, log_true)
                    .into_iter()
                    .map(|place| labelled[place]),
            )?;
        }
        self.strangest()
    }

    fn label(&self, row: usize) -> Option<&'a str> {
        let named = self.data.labels.as_ref()?;
        Some(&*named.classes[named.labels.indices()[row] as usize]).filter(|&label| {
            !ip_data::is_missing(label)
                || self
                    .pipeline
                    .description()
                    .classes
                    .iter()
                    .any(|class| class == label)
        })
    }

    fn quality(&mut self, outcomes: &Outcomes) -> Result<()> {
        self.page.heading("Scores");
        self.page.table(
            &["Score", "Value"],
            Scores::new(outcomes, &[])?
                .fields()
                .into_iter()
                .map(|(name, value)| vec![text(name), text(value)]),
        );
        self.page.heading("Risk Profile and reliability");
        self.page.paragraph(
            "The Risk Profile averages the probability given to the true class. Its left side dwells on the worst rows, so an \
             overconfident model falls steeply there. On the reliability curve, points below the diagonal are overconfident.",
        );
        let models = [("This model", outcomes.clone())];
        self.page
            .figure(&ip_plot::risk_profile("Risk Profile", &models).draw()?);
        self.page
            .figure(&ip_plot::reliability("Reliability curve", &models).draw()?);
        Ok(())
    }

    fn confusions(&mut self, labelled: &[usize], truth: &Labels, outcomes: &Outcomes) {
        let classes = &self.pipeline.description().classes;
        let counts = outcomes.confusions();
        let groups = truth.rows_by_class();
        let names = Vec::from_iter(groups.iter().map(|places| {
            places
                .first()
                .and_then(|&place| self.label(labelled[place]))
        }));
        self.page.heading("Confusion matrix");
        if groups.len() > MATRIX_CLASSES {
            let mut pairs = Vec::from_iter(
                counts
                    .iter()
                    .filter(|((truth, predicted), _)| truth != predicted),
            );
            pairs.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
            self.page.paragraph("There are too many classes for the whole matrix. These are its largest cells off the diagonal.");
            let row = |(&(truth, predicted), count): (&(usize, usize), &usize)| {
                vec![
                    text(names[truth].unwrap_or_default()),
                    text(&classes[predicted]),
                    text(count.to_string()),
                ]
            };
            return self.page.table(
                &["Label", "Predicted", "Rows"],
                pairs.into_iter().take(20).map(row),
            );
        }
        let row = |(truth, name): (usize, &Option<&str>)| {
            let count = |predicted| counts.get(&(truth, predicted)).copied().unwrap_or(0);
            let cells = (0..classes.len()).map(|predicted| {
                Content::Shaded(
                    count(predicted).to_string(),
                    (count(predicted) as f64 / groups[truth].len() as f64).sqrt(),
                )
            });
            Some([text((*name)?)].into_iter().chain(cells).collect())
        };
        self.page.table(
            &[&["Label \\ predicted".to_owned()], &classes[..]].concat(),
            names.iter().enumerate().filter_map(row),
        );
    }

    fn map(&mut self) -> Result<()> {
        let rows =
            Vec::from_iter((0..self.data.rows()).step_by(self.data.rows().div_ceil(MAP_POINTS)));
        let map = self.pipeline.map(&self.data.features.select(&rows))?;
        let (by, names, classes): (_, _, Vec<usize>) = match self
            .data
            .labels
            .as_ref()
            .filter(|_| rows.iter().any(|&row| self.label(row).is_some()))
        {
            Some(named) => (
                "label",
                &named.classes,
                rows.iter()
                    .map(|&row| named.labels.indices()[row] as usize)
                    .collect(),
            ),
            None => (
                "prediction",
                &self.pipeline.description().classes,
                rows.iter()
                    .map(|&row| self.predicted.log_probabilities.top_class(row))
                    .collect(),
            ),
        };
        let axis =
            |label, index: usize| Axis::around(label, map.points.iter().map(|point| point[index]));
        let mut chart = Chart::new(
            "Latent map",
            axis("First principal component", 0),
            axis("Second principal component", 1),
        );
        let legend = names.iter().take(MATRIX_CLASSES).zip(0..);
        chart.series.extend(
            legend.map(|(name, class)| Series::points(name, class, Marker::Circle, Vec::new())),
        );
        self.page.heading("Latent map");
        self.page.paragraph(&format!(
            "{} rows, coloured by {by}, in the plane where {} vary most.",
            rows.len(),
            map.space
        ));
        self.page.figure(&ip_plot::scatter(
            &chart,
            &Vec::from_iter(map.points.into_iter().zip(classes)),
            names,
            (640, 480),
        )?);
        Ok(())
    }

    fn strangest(&mut self) -> Result<()> {
        let novelty = &self.predicted.novelty;
        let rows = lowest(Vec::from_iter(0..self.data.rows()), |row| -novelty[row]);
        self.page.heading("Strangest rows");
        self.page
            .paragraph(&match self.pipeline.description().novelty_threshold {
                Some(threshold) => format!(
                    "Rows that count as novel, with a novelty above {threshold:.2}: {}.",
                    novelty.iter().filter(|&&one| one > threshold).count()
                ),
                None => {
                    "The model has no threshold of novelty, so these are only the highest.".into()
                }
            });
        self.list(rows.into_iter())
    }

    /// Rows, each with its explanation.
    fn list(&mut self, rows: impl Iterator<Item = usize>) -> Result<()> {
        let rows = rows
            .map(|row| self.cells(row))
            .collect::<Result<Vec<_>>>()?;
        if let Some(first) = rows.first() {
            self.page.table(
                &Vec::from_iter(first.iter().map(|(name, _)| *name)),
                rows.iter()
                    .map(|row| row.iter().map(|(_, cell)| cell.clone()).collect()),
            );
        }
        Ok(())
    }

    fn cells(&self, row: usize) -> Result<Vec<(&'static str, Content)>> {
        let Explanation {
            prediction,
            runner_up,
            mut training_rows,
            features,
        } = self.pipeline.explain(&self.data.features, row, REASONS)?;
        let training_photos = self
            .gallery
            .as_ref()
            .map(|gallery| gallery.look_up(&mut training_rows))
            .transpose()?;
        let predicted = &self.predicted.log_probabilities;
        let mut cells = vec![("Row", text((self.data.record_of(row) + 1).to_string()))];
        cells.extend(
            self.data
                .features
                .photos()
                .map(|photos| ("File", text(photos.name(row)))),
        );
        if let Schema::Images(shape) = self.pipeline.description().schema {
            let image = pictures::strip(&self.data.features.pixels(&[row], shape)?, shape)?;
            cells.push(("Image", Content::Picture(image, format!("Row {}", row + 1))));
        }
        cells.extend(
            self.data
                .labels
                .as_ref()
                .map(|_| ("Label", text(self.label(row).unwrap_or_default()))),
        );
        cells.push((
            "Predicted",
            text(format!(
                "{prediction}\n{}",
                percent(predicted.view()[[row, predicted.top_class(row)]].exp())
            )),
        ));
        cells.push((
            "Novelty",
            text(format!("{:.2}", self.predicted.novelty[row])),
        ));
        if !training_rows.is_empty() {
            let line = |one: &TrainingRow| {
                let name = one
                    .file
                    .clone()
                    .unwrap_or_else(|| format!("row {}", one.row));
                format!("{} {name}: {}", percent(one.weight), one.label)
            };
            cells.push((
                "Heaviest training rows",
                text(Vec::from_iter(training_rows.iter().map(line)).join("\n")),
            ));
        }
        if let Some((photos, shape)) = training_photos {
            let photos = pictures::strip(&photos, shape)?;
            cells.push((
                "Their photos",
                Content::Picture(photos, "The heaviest training photos".into()),
            ));
        }
        if let (Some(other), [_, ..]) = (runner_up, &features[..]) {
            let lines = features
                .iter()
                .map(|part| format!("\n{:+.0}% {}", 100.0 * part.share, part.feature));
            cells.push((
                "The field's evidence",
                text(format!("Against {other}:{}", String::from_iter(lines))),
            ));
        }
        Ok(cells)
    }
}
