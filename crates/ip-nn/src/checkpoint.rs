//! Saving a run, so that it resumes after it is killed.
//!
//! The file holds the network, Adam's moments, and the network's output at every step so far. A
//! resumed run starts from step 1 and hands those outputs to the head again, which takes seconds and
//! leaves any head, and the order of the rows, exactly as they were.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ip_prob::Inputs;
use ndarray::Array2;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::encoder::{Encoder, Learner};
use crate::error::Error;

/// Where and how often a [`Network`](crate::Network) is saved in training. The name must stand for
/// the data, the settings and the first weights, as a sound file there is always resumed from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    /// The file. Its folder is created, private to the user, and the caller deletes the file in the
    /// end. If it cannot be written, training goes on, and [`Progress`](crate::Progress) says so.
    pub path: PathBuf,
    /// The time between saves.
    pub interval: Duration,
}

impl Checkpoint {
    /// The file's name until it is whole.
    pub fn partial(&self) -> PathBuf {
        self.path.with_added_extension("partial")
    }

    fn create_partial(&self) -> io::Result<File> {
        if let Some(folder) = self.path.parent() {
            create_private_folder(folder)?;
        }
        File::create(self.partial())
    }
}

/// Makes a folder, and any above it, that other users cannot look into.
///
/// # Errors
/// If it is not there and cannot be made.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// A learner that can be saved and resumed.
pub(crate) trait Resumable: Learner {
    /// How many numbers training changes.
    fn state_size(&mut self) -> Result<usize, Error>;

    /// Every number that training changes, part after part.
    fn state(&mut self) -> Result<Vec<Cow<'_, [f32]>>, Error>;

    /// Takes back the joined parts of a [`state`](Self::state).
    fn load_state(&mut self, state: &[f32]) -> Result<(), Error>;

    /// Counts a step that the saved state has already taken.
    fn skip_step(&mut self);
}

/// A learner with its checkpoint.
pub(crate) struct Checkpointed<'a, L> {
    learner: L,
    checkpoint: &'a Checkpoint,
    /// The checkpoint's contents, from the first step on.
    journal: Option<Journal<'a>>,
    output_width: usize,
    is_replaying: bool,
}

impl<'a, L: Resumable + 'a> Checkpointed<'a, L> {
    /// `learner` itself, if there is no checkpoint.
    pub fn wrap(
        learner: L,
        checkpoint: Option<&'a Checkpoint>,
        output_width: usize,
    ) -> Box<dyn Learner + 'a> {
        match checkpoint {
            Some(checkpoint) => Box::new(Self {
                learner,
                checkpoint,
                journal: None,
                output_width,
                is_replaying: false,
            }),
            None => Box::new(learner),
        }
    }
}

impl<L: Resumable> Learner for Checkpointed<'_, L> {
    fn forward(&mut self, inputs: &dyn Inputs, rows: &[usize]) -> Result<Array2<f32>, Error> {
        let journal = match &mut self.journal {
            Some(journal) => journal,
            none => none.insert(Journal::open(self.checkpoint, &mut self.learner)?),
        };
        let replayed = journal.replay(rows.len(), self.output_width);
        self.is_replaying = replayed.is_some();
        if let Some(output) = replayed {
            return Ok(output);
        }
        let output = self.learner.forward(inputs, rows)?;
        journal.record(&output);
        Ok(output)
    }

    fn update(&mut self, gradient: Array2<f32>, learning_rate: f32) -> Result<(), Error> {
        if self.is_replaying {
            self.learner.skip_step();
            return Ok(());
        }
        self.learner.update(gradient, learning_rate)?;
        if let Some(journal) = &mut self.journal
            && journal.is_due()
        {
            journal.save(&self.learner.state()?);
        }
        Ok(())
    }

    fn set_weight_decay(&mut self, decay: f32) {
        self.learner.set_weight_decay(decay);
    }

    fn save(&mut self) -> Result<(), Error> {
        self.learner.save()
    }

    fn restore(&mut self) -> Result<(), Error> {
        self.learner.restore()
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.learner.finish()
    }

    fn checkpoint_failure(&self) -> Option<io::ErrorKind> {
        self.journal.as_ref()?.failure
    }

    fn encoder(&self) -> &dyn Encoder {
        self.learner.encoder()
    }
}

#[derive(Debug)]
struct Journal<'a> {
    checkpoint: &'a Checkpoint,
    saved: Instant,
    outputs: Vec<f32>,
    /// How many of `outputs` the head has had.
    given: usize,
    /// Why the last attempt to write failed, if it did.
    failure: Option<io::ErrorKind>,
}

impl<'a> Journal<'a> {
    /// Gives `learner` the state in the file, if that is there and whole.
    fn open(checkpoint: &'a Checkpoint, learner: &mut impl Resumable) -> Result<Self, Error> {
        let bytes = fs::read(&checkpoint.path).unwrap_or_default();
        let state_bytes = learner.state_size()? * size_of::<f32>();
        let mut outputs = Vec::new();
        if let Some((body, hash)) = bytes.split_last_chunk()
            && xxh3_64(body).to_ne_bytes() == *hash
            && let Some((state, saved_outputs)) = body.split_at_checked(state_bytes)
        {
            learner.load_state(&bytemuck::pod_collect_to_vec(state))?;
            outputs = bytemuck::pod_collect_to_vec(saved_outputs);
        }
        // A trial, so that the user hears at once that the run could not be resumed.
        let created = checkpoint.create_partial().map(drop);
        let trial = created.and_then(|()| fs::remove_file(checkpoint.partial()));
        Ok(Self {
            checkpoint,
            saved: Instant::now(),
            outputs,
            given: 0,
            failure: trial.err().map(|error| error.kind()),
        })
    }

    /// The next step's output, if the saved run got that far.
    fn replay(&mut self, rows: usize, width: usize) -> Option<Array2<f32>> {
        let values = self.outputs.get(self.given..self.given + rows * width)?;
        self.given += values.len();
        Array2::from_shape_vec((rows, width), values.into()).ok()
    }

    fn record(&mut self, output: &Array2<f32>) {
        self.outputs.extend(output);
        self.given = self.outputs.len();
    }

    fn is_due(&self) -> bool {
        self.saved.elapsed() >= self.checkpoint.interval
    }

    fn save(&mut self, state: &[Cow<[f32]>]) {
        self.failure = self.write(state).err().map(|error| error.kind());
        if self.failure.is_some() {
            // On a full disk, the model will need this room.
            let _ = fs::remove_file(self.checkpoint.partial());
        }
        self.saved = Instant::now();
    }

    fn write(&self, state: &[Cow<[f32]>]) -> io::Result<()> {
        let mut file = self.checkpoint.create_partial()?;
        let mut hash = Xxh3::new();
        for part in state.iter().map(|part| &**part).chain([&self.outputs[..]]) {
            hash.update(bytemuck::cast_slice(part));
            file.write_all(bytemuck::cast_slice(part))?;
        }
        file.write_all(&hash.digest().to_ne_bytes())?;
        fs::rename(self.checkpoint.partial(), &self.checkpoint.path)
    }
}
