//! The DATA and MODEL arguments.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use ip_data::{
    Dataset, DateOrder, DecimalMark, Encoding, Format, Known, NamedSet, Note, Photos, Wanted,
};
use ip_pipeline::{MismatchCounter, Pipeline};
use ip_terminal::failure::Usage;
use ip_terminal::output::note;
use ip_terminal::wording::data_note;

use crate::device::DeviceOption;
use crate::encoder;

/// The most rows times classes that are predicted at once.
const BATCH_VALUES: usize = 1 << 17;

/// The fewest rows that are predicted at once, however many classes there are.
const LEAST_BATCH_ROWS: usize = 256;

/// The most notes that are shown on data that is read in batches.
const MOST_NOTES: usize = 20;

#[derive(Args, Clone, Default)]
pub struct Data {
    /// A table or array (CSV, TSV, Parquet, Arrow, xlsx, npy, npz, IDX; perhaps gzipped), a folder of photos or of Parquet parts, - for standard input, or a named set such as mnist:train
    #[arg(value_name = "DATA")]
    given: PathBuf,

    #[command(flatten)]
    table: TableOptions,

    /// What to make of a cell that is no number, in a column of numbers [default: error]
    #[arg(
        long,
        value_enum,
        value_name = "WHAT",
        ignore_case = true,
        help_heading = "Reading"
    )]
    bad_cells: Option<BadCells>,

    /// The spellings of a missing value, beside the empty cell; '' for none [default: the model's, or NA, NaN, null, ? and the like]
    #[arg(
        long,
        value_name = "TEXT,...",
        value_delimiter = ',',
        allow_hyphen_values = true,
        help_heading = "Reading"
    )]
    missing: Option<Vec<String>>,

    /// The decimal mark, in columns such as 1,200 that could have either [default: as the other columns suggest]
    #[arg(
        long,
        value_enum,
        value_name = "MARK",
        ignore_case = true,
        help_heading = "Reading"
    )]
    decimal: Option<Decimal>,

    /// Where the day stands, in columns of dates such as 01/02/2026 that leave it in doubt [default: as the other columns or the training file suggest]
    #[arg(
        long,
        value_enum,
        value_name = "ORDER",
        ignore_case = true,
        help_heading = "Reading"
    )]
    date_order: Option<FirstInDate>,

    /// An npy or IDX file with the labels of an array
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    labels: Option<PathBuf>,

    /// The columns that are copied beside a model's own identifiers.
    #[arg(skip)]
    ids: Vec<String>,
}

/// For a command that says whom each row is about; see [`Data::with_ids`].
#[derive(Args)]
pub struct IdOption {
    /// A column that names each row, besides the model's own identifiers; may be repeated
    #[arg(long = "id", value_name = "COL")]
    ids: Vec<String>,
}

#[derive(Args, Clone, Default)]
pub struct TableOptions {
    /// Whether the first row names the columns [default: as its cells suggest]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Reading")]
    header: Option<Answer>,

    /// The encoding of text, such as windows-1252 or shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    encoding: Option<Encoding>,

    /// A workbook's sheet [default: the first that holds a table]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    sheet: Option<String>,
}

impl TableOptions {
    /// The default format, with these options.
    pub fn format(&self) -> Format {
        Format {
            header: self.header.map(|answer| answer == Answer::Yes),
            sheet: self.sheet.clone(),
            encoding: self.encoding.unwrap_or_default(),
            ..Format::default()
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum FirstInDate {
    #[value(name = "day-first")]
    Day,
    #[value(name = "month-first")]
    Month,
    #[value(name = "year-first")]
    Year,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Answer {
    Yes,
    No,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BadCells {
    Error,
    Missing,
}

impl std::fmt::Display for Data {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.given == Path::new("-") {
            formatter.write_str("standard input")
        } else {
            self.given.display().fmt(formatter)
        }
    }
}

impl Data {
    /// Data that is read with no options.
    pub fn at(given: PathBuf) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// Other data that is read with the same options, but has labels of its own.
    pub fn alike(&self, given: PathBuf) -> Self {
        Self {
            given,
            labels: None,
            ids: Vec::new(),
            ..self.clone()
        }
    }

    /// The same data, whose rows carry these identifiers too when they are read for a model.
    pub fn with_ids(&self, option: &IdOption) -> Self {
        Self {
            ids: option.ids.clone(),
            ..self.clone()
        }
    }

    fn known(&self, pipeline: &Pipeline, labelled: bool) -> Known {
        Known {
            ids: self.ids.clone(),
            ..pipeline.known(labelled)
        }
    }

    /// The file, unless it is a named set.
    pub fn file(&self) -> Option<&Path> {
        let text = self.given.to_string_lossy();
        let like_a_name = !self.given.exists() && text != "-" && !text.contains(['.', '/', '\\']);
        (!like_a_name && text.parse::<NamedSet>().is_err()).then_some(&self.given)
    }

    /// Every file that is read for it. A folder is searched only when its turn comes.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let labels = self
            .labels
            .clone()
            .or_else(|| ip_data::labels_beside(self.file()?));
        let in_folder = self
            .file()
            .filter(|path| path.is_dir())
            .into_iter()
            .flat_map(|folder| {
                [ip_data::part_files(folder), ip_data::photo_files(folder)].concat()
            });
        self.file()
            .map(Path::to_owned)
            .into_iter()
            .chain(labels)
            .chain(in_folder)
    }

    pub fn format(&self) -> Format {
        Format {
            labels: self.labels.clone(),
            bad_cells_missing: self.bad_cells == Some(BadCells::Missing),
            missing: self.missing.clone(),
            decimal_mark: self.decimal.map(|mark| match mark {
                Decimal::Point => DecimalMark::Point,
                Decimal::Comma => DecimalMark::Comma,
            }),
            date_order: self.date_order.map(|first| match first {
                FirstInDate::Day => DateOrder::DayFirst,
                FirstInDate::Month => DateOrder::MonthFirst,
                FirstInDate::Year => DateOrder::YearFirst,
            }),
            ..self.table.format()
        }
    }

    pub fn load(&self, wanted: Wanted, offline: bool) -> Result<Dataset> {
        if let Some(path) = self.file() {
            return Ok(ip_data::read(path, wanted, &self.format(), &mut data_note)?);
        }
        let set = self
            .given
            .to_string_lossy()
            .parse()
            .map_err(|error| Usage(format!("no such file, and {error}")))?;
        if self.table.header.is_some() || self.table.sheet.is_some() || self.labels.is_some() {
            return Err(Usage(
                "--header, --sheet and --labels apply to files, not to named sets".into(),
            )
            .into());
        }
        if !self.ids.is_empty() {
            return Err(Usage("--id applies to files, not to named sets".into()).into());
        }
        let data = encoder::store(offline)?.load(&set, &mut ip_terminal::progress::downloads())?;
        if let Some(skipped) = data.features.photos().and_then(Photos::skipped_note) {
            note(skipped);
        }
        if let Some(whole) = set.whole_rows_if_sample(&data) {
            note(format_args!(
                "This copy of {set} is a sample: {} of {whole} images.",
                data.rows()
            ));
        }
        Ok(data)
    }

    /// The columns that a model knows.
    pub fn load_for(&self, pipeline: &Pipeline, labelled: bool, offline: bool) -> Result<Dataset> {
        self.load_known(pipeline, &self.known(pipeline, labelled), offline)
    }

    /// These columns, with a note on any that have little in common with the model's own.
    pub fn load_known(&self, pipeline: &Pipeline, known: &Known, offline: bool) -> Result<Dataset> {
        let data = self.load(Wanted::Known(known), offline)?;
        let mut counter = MismatchCounter::new(&pipeline.description().schema);
        counter.add(&data.features);
        note_mismatches(&counter);
        Ok(data)
    }

    /// Gives `each` the rows a few thousand at a time, and at least once.
    pub fn for_each_batch(
        &self,
        pipeline: &Pipeline,
        offline: bool,
        mut each: impl FnMut(&Dataset) -> Result<()>,
    ) -> Result<()> {
        let most = (BATCH_VALUES / pipeline.description().classes.len()).max(LEAST_BATCH_ROWS);
        let mut counter = MismatchCounter::new(&pipeline.description().schema);
        let mut in_slices = |data: Dataset| {
            counter.add(&data.features);
            let rows = data.rows();
            if rows <= most {
                return each(&data);
            }
            (0..rows)
                .step_by(most)
                .try_for_each(|start| each(&data.slice(start..rows.min(start + most))))
        };
        // A note that one batch has would come again with every other.
        let mut notes = 0;
        let mut first_notes = |heard: Note| {
            notes += 1;
            if notes <= MOST_NOTES {
                data_note(heard);
            } else if notes == MOST_NOTES + 1 {
                note("Further notes are not shown.");
            }
        };
        let known = self.known(pipeline, false);
        match self.file() {
            Some(path) => ip_data::read_batches(
                path,
                &known,
                &self.format(),
                &mut first_notes,
                &mut in_slices,
            )?,
            None => in_slices(self.load(Wanted::Known(&known), offline)?)?,
        }
        note_mismatches(&counter);
        Ok(())
    }

    /// Names the data in an error about its values.
    pub fn blame(&self, error: ip_pipeline::Error) -> anyhow::Error {
        anyhow::Error::from(error).context(self.to_string())
    }
}

fn note_mismatches(counter: &MismatchCounter) {
    for mismatch in counter.mismatches() {
        note(mismatch);
    }
}

#[derive(Args)]
pub struct SavedModel {
    /// A file written by `indet fit`
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,

    /// Latent points to average over; 0 takes the latent mean [default: as stored in the model]
    #[arg(long, value_name = "C")]
    draws: Option<usize>,

    #[command(flatten)]
    device: DeviceOption,
}

impl SavedModel {
    pub fn open(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::open(&self.path)?
            .with_embedding(encoder::embedding(false))
            .on(self.device.open()?)?;
        Ok(match self.draws {
            Some(draws) => pipeline.with_draws(draws)?,
            None => pipeline,
        })
    }

    /// Checks that `output` can be written, and is neither the model nor the data.
    pub fn check_output(&self, output: &Path, data: &Data) -> Result<()> {
        ip_terminal::output::check_output(output, data.files().chain([self.path.clone()]))
    }
}
