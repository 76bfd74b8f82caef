#![doc = include_str!("../README.md")]

mod atomic;
mod cells;
mod dataset;
mod date_parts;
mod error;
mod extent;
mod hashed_names;
mod image_shape;
mod infer;
mod message;
mod names;
mod narrowing;
mod npz;
mod partial;
mod photos;
mod pixel_scale;
mod predictions;
mod read;
mod sets;
mod table;
mod texts;
mod values;

pub use atomic::{check_writable, is_standard_output, write_atomically};
pub use cells::amounts::DecimalMark;
pub use cells::dates::DateOrder;
pub use cells::missing::is_missing;
pub use dataset::{Dataset, Features, NamedLabels};
pub use date_parts::{DateColumn, DatePart, DatePartKind, DateSpelling};
pub use error::Error;
pub use hashed_names::HashedNames;
pub use image_shape::ImageShape;
#[cfg(feature = "arrow")]
pub use infer::arrow::frame::from_arrow;
pub use infer::column_names::{is_named_as_identifier, is_word_for_person, name_words};
pub use infer::kinds::amounts::MOST_AMOUNT;
pub use infer::memory::{NamedColumn, from_columns};
pub use infer::wanted::{CellRules, Known, Roles, Task, Wanted};
pub use message::note::{Note, OnNote};
pub use message::place::{BadCells, CellPlace, ColumnPlace, RecordKind, RecordPlace};
pub use message::problem::{BadCellRemedy, Problem};
pub use message::quote::{quoted, some_of};
pub use message::reason::Reason;
pub use message::wording::{Setting, Wording};
pub use names::match_names;
pub use npz::write_npz;
pub use partial::{PartialPath, abandon_writes, stop_flag};
pub use photos::decode::Thumbnail;
pub use photos::files::Photos;
pub use photos::listing::photo_files;
pub use pixel_scale::{PixelScale, PixelType};
pub use predictions::cells::{csv_cell, guard_cell, unguard_cell, write_csv_row};
pub use predictions::column::{ExtraColumn, OutputRecord};
pub use predictions::headings::{
    INTERVAL_HEADINGS, identifier_headings, label_heading, quantile_heading,
};
pub use predictions::table::{OutputFormat, TableWriter};
pub use predictions::writer::{PredictionColumns, PredictionWriter};
pub use read::array::memory::images_from_array;
pub use read::array::open::labels_beside;
pub use read::columnar::parts::part_files;
pub use read::encoding::Encoding;
pub use read::file::{read, read_batches};
pub use read::format::Format;
pub use read::scored::{
    AnyScored, Scored, read_any_predictions, read_predictions, read_predictions_as,
};
pub use read::scored_amounts::ScoredAmounts;
pub use sets::archives::{ARCHIVES, Archive, CIFAR_10, DOGS_VS_CATS, STL_10};
pub use sets::half::Split;
pub use sets::hub::Hub;
pub use sets::named::{MFEAT_VIEWS, NamedSet};
pub use sets::sources::{
    FASHION_MNIST, MFEAT, MNIST, RESNET50, Repository, SOURCES, Source, SourceFile,
};
pub use sets::store::Store;
pub use sets::transfer::Transfer;
pub use table::{IdColumn, SideColumn, SideRole, Table, TextColumn, record_of};
pub use texts::Texts;
pub use values::Values;
