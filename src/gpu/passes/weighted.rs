//! Finds the quotients `filter(w · frame) / filter(w)`, where the weight w comes from the mask.
//!
//! One chain of passes makes both terms. Its first weights the frame as it reads it, and its last
//! divides, so no term is ever stored at full size.

use std::collections::HashMap;
use std::iter;

use frame::PerAxis;

use super::filter;
use crate::plan::{Filter, Formula, Image, Operator, Plan, Reduction, Step};

/// What a pass needs to filter the weights along with the weighted samples.
#[derive(Clone, Copy)]
pub struct Weighting {
    /// Only the first pass has it. Later ones find the weights stored with their source.
    pub mask: Option<Image>,
    /// The weight where the mask is 0.
    pub least: f32,
    /// Whether it makes the quotient. Otherwise it stores the weights too.
    pub divides: bool,
}

pub struct WeightedStep<'a> {
    pub step: &'a Step,
    /// It stands in for the step's own source.
    pub source: Image,
    pub weighting: Weighting,
}

/// The steps of all such chains, by the image that each makes.
pub fn steps(plan: &Plan) -> HashMap<Image, WeightedStep<'_>> {
    (plan.steps().into_iter())
        .filter_map(|(image, _)| chain_to(plan, image))
        .flatten()
        .collect()
}

fn chain_to(plan: &Plan, quotient: Image) -> Option<Vec<(Image, WeightedStep<'_>)>> {
    let [sums, totals] = operands(plan, quotient, Operator::Divide)?;
    let (links, product) = filters_before(plan, sums);
    let (weight_links, weights) = filters_before(plan, totals);
    let [frame, factor] = operands(plan, product, Operator::Multiply)?;
    let (mask, least) = as_raised_mask(plan, weights)?;

    let is_alike =
        |(link, of_weights): (&Link, &Link)| link.filters.starts_with(of_weights.filters);
    let is_parallel =
        links.len() == weight_links.len() && iter::zip(&links, &weight_links).all(is_alike);
    // A tile would weight each sample many times over, and only a tile can divide.
    let has_suitable_ends = !filter::fits_tile(links.first()?.filters, true)
        && filter::fits_tile(links[1..].last()?.filters, false);
    if !(plan.is_frame(frame) && factor == weights && is_parallel && has_suitable_ends) {
        return None;
    }
    let sources = iter::once(frame).chain(links.iter().map(|link| link.result));
    let weighted = |(link, source): (&Link, Image)| {
        let divides = link.result == sums;
        let step = WeightedStep {
            step: plan.step(link.result),
            source,
            weighting: Weighting {
                mask: (source == frame).then_some(mask),
                least,
                divides,
            },
        };
        (if divides { quotient } else { link.result }, step)
    };
    Some(links.iter().zip(sources).map(weighted).collect())
}

struct Link<'a> {
    filters: &'a [PerAxis<Filter>],
    result: Image,
}

/// The separable steps that lead up to `image`, and what the first of them reads.
fn filters_before(plan: &Plan, mut image: Image) -> (Vec<Link<'_>>, Image) {
    let mut links = Vec::new();
    while let Step::Separable(source, filters) = plan.step(image) {
        let result = image;
        links.insert(0, Link { filters, result });
        image = *source;
    }
    (links, image)
}

/// The two images that `operator` joins, channel by channel, to make `image`.
fn operands(plan: &Plan, image: Image, operator: Operator) -> Option<[Image; 2]> {
    let Step::Pointwise(formulas) = plan.step(image) else {
        return None;
    };
    let (left, _) = formulas[0].first.channel?;
    let (right, _) = formulas[0].channels().nth(1)?;
    let joins = |(index, formula): (usize, &Formula)| {
        // Both chroma channels share the last weight.
        let is_chroma = matches!(index, 1 | 2);
        let weight = if is_chroma {
            plan[right].sizes.len() - 1
        } else {
            0
        };
        let expected = Formula::new(left.channel(index)).then(operator, right.channel(weight));
        is_same(formula, &expected)
    };
    (formulas.iter().enumerate().all(joins)).then_some([left, right])
}

/// The mask and the least weight, if `weights` goes from that to 1 as the mask goes from 0 to 1.
/// Chroma must take the largest value of its pixels, as it does when the frame is written.
fn as_raised_mask(plan: &Plan, weights: Image) -> Option<(Image, f32)> {
    let Step::Pointwise(formulas) = plan.step(weights) else {
        return None;
    };
    let (mask, _) = formulas[0].first.channel?;
    let (_, [_, opacity]) = formulas[0].operations.first()?;
    let least = opacity.as_constant()?;
    let raises = |formula: &Formula| {
        formula.first.channel.is_some_and(|(image, _)| {
            let pixels = match *plan.step(image) {
                Step::Subsample(pixels, Reduction::Max, _) => pixels,
                _ => image,
            };
            let expected = Formula::new(image.channel(0)).mix(1.0, f64::from(least));
            pixels == mask && is_same(formula, &expected)
        })
    };
    formulas.iter().all(raises).then_some((mask, least))
}

fn is_same(a: &Formula, b: &Formula) -> bool {
    a.first == b.first && a.operations == b.operations
}
