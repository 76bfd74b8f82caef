//! Writing results to the output folder and to the docs.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use ip_data::Error;
use ip_terminal::output::note;

use super::experiments::EXPERIMENTS;
use super::section::{Block, Section};

const HEADING: &str = "# Results

`cargo xtask reproduce` writes this page; `--full --bless` updates the copy in the docs.
";

const METHOD: &str = "\
Figures are percentages on the test rows: the mean and standard deviation over seeds from 0, where there
are several. Unless a section says otherwise, networks train on every training row. A full run takes 10 seeds, 3
where one takes about a minute or more on one core, and 1 where it takes over five.
Probability accuracy is the geometric mean of the probability given to the true class.
";

type Sections<'a> = &'a [(&'static str, Section)];

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(ip_data::write_atomically(path, |file| {
        file.write_all(bytes).map_err(Error::io(path))
    })?)
}

fn save_figures(folder: &Path, section: &Section, with_png: bool) -> Result<()> {
    for block in &section.blocks {
        if let Block::Figure { name, drawing, .. } = block {
            std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
            save(
                &folder.join(format!("{name}.svg")),
                drawing.svg().as_bytes(),
            )?;
            if with_png {
                save(&folder.join(format!("{name}.png")), &drawing.png()?)?;
            }
        }
    }
    Ok(())
}

pub fn skipped_markdown(skipped: &[String]) -> String {
    skipped
        .iter()
        .fold("## Skipped\n\n".into(), |text, reason| {
            format!("{text}- {reason}\n")
        })
}

pub fn write(out: &Path, sections: Sections, skipped: &[String]) -> Result<()> {
    sections
        .iter()
        .try_for_each(|(_, section)| save_figures(&out.join("figures"), section, true))?;
    let mut parts = vec![[HEADING, METHOD].concat()];
    parts.extend(
        sections
            .iter()
            .map(|(_, section)| section.markdown("figures")),
    );
    parts.extend((!skipped.is_empty()).then(|| skipped_markdown(skipped)));
    save(&out.join("results.md"), parts.join("\n").as_bytes())?;
    let mut page = ip_plot::Page::new("indet: the papers' results beside ours");
    page.paragraph(METHOD);
    sections
        .iter()
        .for_each(|(_, section)| section.add_to(&mut page));
    if !skipped.is_empty() {
        page.heading("Skipped");
        skipped.iter().for_each(|reason| page.paragraph(reason));
    }
    save(&out.join("results.html"), page.html().as_bytes())?;
    let experiments: serde_json::Map<_, _> = sections
        .iter()
        .map(|(name, section)| (name.to_string(), serde_json::json!(section)))
        .collect();
    save(
        &out.join("results.json"),
        &serde_json::to_vec_pretty(
            &serde_json::json!({ "experiments": experiments, "skipped": skipped }),
        )?,
    )
}

/// Replaces the sections of `results.md` that were run whole, and keeps the others.
pub fn bless(docs: &Path, sections: Sections) -> Result<()> {
    let path = docs.join("results.md");
    let old = if path.exists() {
        std::fs::read_to_string(&path).map_err(Error::io(&path))?
    } else {
        String::new()
    };
    let mut page = [HEADING, METHOD].concat();
    for experiment in EXPERIMENTS {
        let marker = format!("\n<!-- {} -->\n", experiment.name);
        let kept = || {
            Some(
                old.split_once(&marker)?
                    .1
                    .split("\n<!-- ")
                    .next()?
                    .to_owned(),
            )
        };
        let text = match sections.iter().find(|(name, _)| *name == experiment.name) {
            Some((_, section)) if section.skipped.is_empty() => {
                save_figures(&docs.join("figures"), section, false)?;
                Some(section.markdown("figures"))
            }
            Some(_) => {
                note(format_args!(
                    "{} is not blessed, because part of it was skipped",
                    experiment.name
                ));
                kept()
            }
            None => kept(),
        };
        page.extend(text.map(|text| marker.clone() + &text));
    }
    save(&path, page.as_bytes())
}
