//! Which images are computed in 16-bit fixed point, and which need floats.

use std::collections::HashSet;

use frame::ALPHA;

use crate::cpu::encoding::Encoding;
use crate::plan::{Filter, Image, Kernel, Operator, Plan, Step, ValueRange};

pub struct Precision<'a> {
    plan: &'a Plan,
    /// For the frame's codes. `None` if all steps need floats.
    codes: Option<Encoding>,
    /// The images whose errors a gradient or a division magnifies.
    magnified: HashSet<Image>,
}

impl<'a> Precision<'a> {
    pub fn new(plan: &'a Plan, for_opaque: bool) -> Self {
        let mut magnified = HashSet::new();
        let mut divided = HashSet::new();
        let mut has_faint_colors = false;
        for (image, step) in plan.steps().into_iter().rev() {
            has_faint_colors |= plan[image].is_premultiplied && !for_opaque;
            if matches!(step, Step::Gradient(..)) || magnified.contains(&image) {
                magnified.extend(step.sources());
            }
            if divides(step) {
                divided.insert(image);
            }
            if divided.contains(&image) && !is_first_reduction(plan, step) {
                divided.extend(step.sources());
            }
        }
        Self {
            plan,
            codes: Encoding::fixed_for(plan.layout.format.sample).filter(|_| !has_faint_colors),
            magnified: &magnified | &divided,
        }
    }

    /// What the step that makes `image` works in.
    pub fn of_step(&self, image: Image) -> Encoding {
        if self.magnified.contains(&image) {
            Encoding::Float
        } else {
            self.of_range(self.plan[image].range)
        }
    }

    /// What the formulas that make `image` take `operand` in. A sum of operands in fixed point
    /// can leave their range.
    pub fn of_operand(&self, operand: Image, image: Image) -> Encoding {
        if self.magnified.contains(&image) {
            Encoding::Float
        } else {
            self.of_range(self.plan[operand].range)
        }
    }

    fn of_range(&self, range: ValueRange) -> Encoding {
        let max_code = self.plan.layout.format.sample.max_code() as f32;
        match self.codes {
            None => Encoding::Float,
            Some(_) if range.min < 0.0 || range.max > max_code => Encoding::Float,
            Some(_) if range.max <= 1.0 => Encoding::UNIT,
            Some(codes) => codes,
        }
    }
}

/// A division by alpha does not count. Either alpha is a constant, or all steps have floats anyway.
fn divides(step: &Step) -> bool {
    let Step::Pointwise(formulas) = step else {
        return false;
    };
    let mut operations = formulas.iter().flat_map(|formula| &formula.operations);
    operations.any(|(operator, [divisor, _])| {
        *operator == Operator::Divide && divisor.channel.is_some_and(|(_, index)| index != ALPHA)
    })
}

/// Whether the step begins a wide blur of a whole frame. Its sums down the columns may be in fixed
/// point even before a division, because few enough samples share the weight for each to keep most
/// of its bits.
fn is_first_reduction(plan: &Plan, step: &Step) -> bool {
    let Step::Separable(source, filters) = step else {
        return false;
    };
    plan[*source].sizes[0] == plan.layout.component_sizes(plan.field(*source))[0]
        && filters.iter().all(|[_, down]| is_gaussian_reduction(down))
}

pub fn is_gaussian_reduction(filter: &Filter) -> bool {
    let Filter::Resample(resampling) = filter else {
        return false;
    };
    matches!(resampling.kernel, Kernel::Gaussian { .. }) && resampling.pitch() > 1.0
}
