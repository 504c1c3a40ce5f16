//! `--then`: divides the flags among several effects.
//!
//! clap reads the whole command line first, and lets each flag of an effect repeat. Their places
//! then tell which effect they belong to, and each effect's flags are parsed by themselves. So the
//! files, and the flags of the run, may stand anywhere.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use super::effect_flags::EffectFlags;
use super::face_flags::SearchFlags;
use super::property_flags::{EFFECT_HEADING, ProcessorFlags};
use crate::detection::Search;
use crate::effect::Stack;
use crate::parse::color;

const THEN: &str = "then";
/// Each effect has its own threads, and holds several frames.
const MAX_EFFECTS: usize = 16;

pub struct StackFlags {
    effects: Vec<EffectFlags>,
    processor: ProcessorFlags,
}

impl StackFlags {
    /// Returns the effects, and the search for faces if any of them needs one.
    pub fn open(mut self) -> Result<(Stack, Option<Search>)> {
        let search_flags = self.search_flags();
        let has_faces_flag = self.effects.iter().any(EffectFlags::hides_faces);
        for flags in &mut self.effects {
            let own = &flags.faces.search;
            if *own != SearchFlags::default() {
                ensure!(
                    *own == search_flags,
                    "A run searches for faces once, so give all --face- flags to one effect."
                );
                // If another effect hides the faces, the flag is meant for that one, wherever it stands.
                flags.faces.faces |= !has_faces_flag;
            }
        }
        let effects: Result<_> = self.effects.into_iter().map(EffectFlags::open).collect();
        let stack = Stack {
            effects: effects?,
            processor: self.processor.given,
            ..Stack::default()
        };
        let mut models = Vec::from_iter(stack.effects.iter().flat_map(|each| &each.person_model));
        models.dedup();
        ensure!(
            models.len() <= 1,
            "A run looks for people once, so give each effect the same --person-model."
        );
        let search = search_flags.open_for(&stack)?;
        Ok((stack, search))
    }

    /// Those of the first effect that has any.
    pub fn search_flags(&self) -> SearchFlags {
        let mut all = self.effects.iter().map(|flags| &flags.faces.search);
        let given = all.find(|&flags| *flags != SearchFlags::default());
        given.cloned().unwrap_or_default()
    }
}

fn one_effect() -> Command {
    EffectFlags::augment_args(Command::new("rustpostfx").no_binary_name(true))
}

/// Lets a flag repeat, and has clap record the place of each use.
fn repeatable(flag: Arg) -> Arg {
    if flag.get_action().takes_values() {
        return flag.action(ArgAction::Append);
    }
    flag.action(ArgAction::Append)
        .num_args(0)
        .default_missing_value("true")
}

impl Args for StackFlags {
    fn augment_args(command: Command) -> Command {
        let then = Arg::new(THEN)
            .long(THEN)
            .action(ArgAction::SetTrue)
            .help_heading(EFFECT_HEADING)
            .help("Start another effect, which gets the result of the one before it. Each has its own flags from the sections Where, Faces, Background and Effect");
        let effect = one_effect();
        let flags = effect.get_arguments().cloned().chain([then]);
        let flags = flags.map(|flag| repeatable(flag).display_order(None));
        ProcessorFlags::augment_args(command.args(flags))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for StackFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let refusal = |text: &str| Err(clap::Error::raw(ErrorKind::ArgumentConflict, text));
        let words = words_of_each_effect(matches);
        if words.len() > MAX_EFFECTS {
            return refusal(&format!(
                "--then is past the limit of {MAX_EFFECTS} effects."
            ));
        }
        if words.len() > 1 && words.iter().any(Vec::is_empty) {
            return refusal(
                "--then needs an effect on each side, as in: --mode gaussian --then --mode sobel",
            );
        }
        let parse =
            |words| EffectFlags::from_arg_matches(&one_effect().try_get_matches_from(words)?);
        Ok(Self {
            effects: words.into_iter().map(parse).collect::<Result<_, _>>()?,
            processor: ProcessorFlags::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// For each effect, its flags as `--name` or `--name=value`.
fn words_of_each_effect(matches: &ArgMatches) -> Vec<Vec<OsString>> {
    let places_of = |id: &str| matches.indices_of(id).into_iter().flatten();
    let borders = Vec::from_iter(places_of(THEN));
    let mut words = vec![Vec::new(); borders.len() + 1];
    for flag in one_effect().get_arguments() {
        let id = flag.get_id().as_str();
        let values = matches.get_raw(id).into_iter().flatten();
        for (place, value) in places_of(id).zip(values) {
            let mut word = OsString::from(format!("--{}", flag.get_long().unwrap_or(id)));
            if flag.get_action().takes_values() {
                word.push("=");
                word.push(value);
            }
            words[borders.partition_point(|&border| border < place)].push(word);
        }
    }
    words
}

/// For the help of the subcommands that [refuse](refuse_save_boxes) it.
pub fn hide_save_boxes(flag: Arg) -> Arg {
    let is_hidden = flag.is_hide_set() || flag.get_id() == "save_boxes";
    flag.hide(is_hidden)
}

pub fn refuse_save_boxes(stack: &Stack) -> Result<()> {
    ensure!(
        stack.effects.iter().all(|effect| effect.box_log.is_none()),
        "--save-boxes needs: rustpostfx filter INPUT OUTPUT"
    );
    Ok(())
}

/// Whether `word` could have been meant as one of these flags, or as the value of one.
pub fn looks_like_flag_or_value(word: &str) -> bool {
    let word = word.trim().to_lowercase().replace('_', "-");
    let is_part_of_numbers =
        |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,;:+-px%@<>()[]".contains(c);
    let is_named = |flag: &Arg| {
        let values = flag.get_possible_values();
        flag.get_long() == word.split(' ').next()
            || values.iter().any(|value| value.matches(&word, true))
    };
    let flags = StackFlags::augment_args(Command::default());
    // Word processors turn hyphens into dashes.
    word.contains('=')
        || word.starts_with(['–', '—', '−'])
        || word.contains(|c: char| c.is_ascii_digit()) && word.chars().all(is_part_of_numbers)
        || color::parse(&word).is_ok()
        || flags.get_arguments().any(is_named)
}
