//! Writing results to the output folder and to the docs.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use ip_data::Error;
use ip_plot::Page;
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
    let items = skipped.iter().map(|reason| format!("- {reason}\n"));
    format!("## Skipped\n\n{}", String::from_iter(items))
}

/// Writes the figures, and the results as Markdown, HTML and JSON.
pub fn write(out: &Path, sections: Sections, skipped: &[String]) -> Result<()> {
    for (_, section) in sections {
        save_figures(&out.join("figures"), section, true)?;
    }
    save(
        &out.join("results.md"),
        markdown(sections, skipped).as_bytes(),
    )?;
    save(
        &out.join("results.html"),
        page(sections, skipped).html().as_bytes(),
    )?;
    save(&out.join("results.json"), &json(sections, skipped)?)
}

fn markdown(sections: Sections, skipped: &[String]) -> String {
    let mut parts = vec![[HEADING, METHOD].concat()];
    for (_, section) in sections {
        parts.push(section.markdown("figures"));
    }
    if !skipped.is_empty() {
        parts.push(skipped_markdown(skipped));
    }
    parts.join("\n")
}

fn page(sections: Sections, skipped: &[String]) -> Page {
    let mut page = Page::new("indet: the papers' results beside ours");
    page.paragraph(METHOD);
    for (_, section) in sections {
        section.add_to(&mut page);
    }
    if !skipped.is_empty() {
        page.heading("Skipped");
        for reason in skipped {
            page.paragraph_with_code(reason);
        }
    }
    page
}

fn json(sections: Sections, skipped: &[String]) -> serde_json::Result<Vec<u8>> {
    let mut experiments = serde_json::Map::new();
    for (name, section) in sections {
        experiments.insert(name.to_string(), serde_json::to_value(section)?);
    }
    let results = serde_json::json!({ "experiments": experiments, "skipped": skipped });
    serde_json::to_vec_pretty(&results)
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
            let (_, after_marker) = old.split_once(&marker)?;
            after_marker.split("\n<!-- ").next().map(str::to_owned)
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
        if let Some(text) = text {
            page += &marker;
            page += &text;
        }
    }
    save(&path, page.as_bytes())
}
