//! Arithmetic on the samples that several channels have at one position.

/// A smaller divisor is raised to this, so that 0 / 0 is 0.
pub const MIN_DIVISOR: f32 = 1e-9;

/// The result of one step. It has up to four channels of unrounded values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image(pub(super) usize);

impl Image {
    pub fn channel(self, index: usize) -> Operand {
        Operand::from_channel((self, index))
    }
}

/// `scale` times a channel's sample, or without a channel just `scale`.
///
/// A plan identifies a channel by its image and index. A back end may substitute its own `C`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operand<C = (Image, usize)> {
    pub scale: f32,
    pub channel: Option<C>,
}

impl<C> Operand<C> {
    pub fn from_channel(channel: C) -> Self {
        let channel = Some(channel);
        Self {
            scale: 1.0,
            channel,
        }
    }

    pub fn times(self, factor: f64) -> Self {
        let scale = self.scale * factor as f32;
        Self { scale, ..self }
    }

    /// The same multiple of what `replace` gives for its channel. A constant stays as it is.
    pub fn map(self, replace: impl FnOnce(C) -> C) -> Self {
        let channel = self.channel.map(replace);
        Self { channel, ..self }
    }

    pub fn as_constant(&self) -> Option<f32> {
        self.channel.is_none().then_some(self.scale)
    }
}

impl<C> From<f64> for Operand<C> {
    fn from(constant: f64) -> Self {
        let (scale, channel) = (constant as f32, None);
        Self { scale, channel }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    /// `value + a`
    Add,
    /// `value · a`
    Multiply,
    /// `value / max(a, MIN_DIVISOR)`
    Divide,
    /// `value + b · (a − value)`, which composites `a` over the value with opacity `b`
    Mix,
    /// `a + t · (b − a)`, where t is the value clamped to 0..1
    Interpolate,
}

/// A first value, and the operations that are applied to it in turn.
///
/// Constants are folded as it is built, so that a channel that cannot affect it is never read.
#[derive(Clone, Debug)]
pub struct Formula<C = (Image, usize)> {
    pub first: Operand<C>,
    /// Each with its operands `[a, b]`.
    pub operations: Vec<(Operator, [Operand<C>; 2])>,
}

impl<C: Copy> Formula<C> {
    pub fn new(first: impl Into<Operand<C>>) -> Self {
        let (first, operations) = (first.into(), Vec::new());
        Self { first, operations }
    }

    /// Appends an operation that has one operand.
    pub fn then(self, operator: Operator, a: impl Into<Operand<C>>) -> Self {
        self.push(operator, [a.into(), 0.0.into()])
    }

    pub fn mix(self, a: impl Into<Operand<C>>, opacity: impl Into<Operand<C>>) -> Self {
        self.push(Operator::Mix, [a.into(), opacity.into()])
    }

    pub fn interpolate(self, a: impl Into<Operand<C>>, b: impl Into<Operand<C>>) -> Self {
        self.push(Operator::Interpolate, [a.into(), b.into()])
    }

    fn push(mut self, operator: Operator, operands @ [a, b]: [Operand<C>; 2]) -> Self {
        let value = (self.first.as_constant()).filter(|_| self.operations.is_empty());
        match (operator, value, a.as_constant(), b.as_constant()) {
            (Operator::Mix, ..) if b.scale == 0.0 => {}
            (Operator::Mix, Some(value), Some(a), _) if value == a => {}
            (Operator::Mix, _, _, Some(1.0)) => return Self::new(a),
            (Operator::Interpolate, _, Some(from), Some(to)) if from == to => return Self::new(a),
            (Operator::Add, Some(0.0), ..) => self.first = a,
            (Operator::Multiply, Some(value), ..) => self.first = a.times(value.into()),
            (Operator::Divide, Some(_), Some(a), _) => self.first.scale /= a.max(MIN_DIVISOR),
            _ => self.operations.push((operator, operands)),
        }
        self
    }

    pub fn channels(&self) -> impl Iterator<Item = C> {
        let operands = self.operations.iter().flat_map(|(_, operands)| operands);
        ([&self.first].into_iter().chain(operands)).filter_map(|operand| operand.channel)
    }

    /// The same formula, with each channel replaced by what `replace` gives for it.
    pub fn substitute<D: Copy>(&self, mut replace: impl FnMut(C) -> Operand<D>) -> Formula<D> {
        let mut operand = |Operand { scale, channel }| {
            channel.map_or(1.0.into(), &mut replace).times(scale.into())
        };
        let first = Formula::new(operand(self.first));
        (self.operations.iter()).fold(first, |formula, &(operator, operands)| {
            formula.push(operator, operands.map(&mut operand))
        })
    }
}
