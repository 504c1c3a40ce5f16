//! The stages of linear filters that give each sample its own weight.

use std::marker::PhantomData;
use std::sync::Arc;

use frame::{Component, Field, PerAxis};

use super::Lowering;
use super::precision::is_gaussian_reduction;
use crate::cpu::encoding::Encoding;
use crate::cpu::node::NodeId;
use crate::cpu::stages::{
    Interleave, Lane, Matrix, PlaneBlur, RowConvolution, RowResample, SmallBlur, Summand,
    WeightedSum,
};
use crate::plan::{Filter, Kernel, Resampling, Step, Tap, ValueRange, Window};

/// The running sums in floats are faster for a wider mean.
pub const MAX_DIRECT_MEAN_WIDTH: f64 = 41.0;

/// The weights of a resampling along rows, with all that they depend on.
pub struct RowWeights {
    resampling: Resampling,
    source_width: usize,
    sample_bytes: usize,
    matrices: Arc<[Matrix]>,
}

impl Lowering<'_> {
    /// Blurs a whole plane of the input, if `step` is a blur that [`PlaneBlur`] makes faster.
    pub(super) fn plane_blur(&mut self, step: &Step, field: Field, plane: usize) -> Option<NodeId> {
        let (_, filters) = step.as_separable(MAX_DIRECT_MEAN_WIDTH)?;
        let sizes = self.layout.component_sizes(field);
        let mut components = Vec::new();
        let mut columns = None;
        for (index, &component) in self.layout.format.components.iter().enumerate() {
            let [Filter::Convolve(across), Filter::Convolve(down)] = &filters[index] else {
                return None;
            };
            let is_small = component.step == 1 && across.weights.len().max(down.weights.len()) <= 3;
            if component.plane == plane && !is_small {
                components.push((component, sizes[index][0] as usize, across.shortened()));
                columns = Some((down.shortened(), sizes[index][1] as usize));
            }
        }
        let (down, height) = columns?;
        let stage = PlaneBlur::new(&components, &down)?;
        let all_bytes = Component {
            offset: 0,
            step: 1,
            ..components[0].0
        };
        let size = [self.layout.row_bytes(plane) as usize, height];
        let bytes = self.read_component(self.layout.format.sample, field, all_bytes, size);
        Some(self.graph.apply(stage, &[bytes], Encoding::Byte))
    }

    /// Blurs one channel and rounds it at once, if `step` is a blur that [`SmallBlur`] can make.
    pub(super) fn small_blur(
        &mut self,
        step: &Step,
        index: usize,
        source: NodeId,
    ) -> Option<NodeId> {
        if self.graph.encoding(source) != Encoding::Byte {
            return None;
        }
        let taps = match step {
            Step::Taps(_, taps) => taps[index].clone(),
            _ => match &step.as_separable(3.0)?.1[index] {
                [Filter::Convolve(across), Filter::Convolve(down)] => taps_of(across, down),
                _ => return None,
            },
        };
        let stage = SmallBlur::new(&taps)?;
        Some(self.graph.apply(stage, &[source], Encoding::Byte))
    }

    pub(super) fn separable(
        &mut self,
        source: NodeId,
        range: ValueRange,
        filters: &PerAxis<Filter>,
        mut encoding: Encoding,
    ) -> NodeId {
        let [across, down] = filters;
        // Equal weights round alike, so the errors in a large block would add up.
        if let Filter::Resample(resampling) = down
            && resampling.kernel == Kernel::Blocks
            && resampling.pitch() > f64::from(encoding.one()) / 2.0
        {
            encoding = Encoding::Float;
        }
        let source_height = self.graph.size(source)[1] as u32;
        // Filtering along rows costs more, so it is done on the side that has fewer rows.
        if let Filter::Resample(resampling) = down
            && resampling.length > source_height
        {
            let window = resampling.window(resampling.length / 2, source_height);
            let source = self
                .graph
                .source_for_rows(source, range, window.weights.len());
            let rows = self.filter_rows(source, across, encoding);
            self.filter_columns(rows, range, down, encoding)
        } else {
            let columns = self.filter_columns(source, range, down, encoding);
            self.filter_rows(columns, across, encoding)
        }
    }

    fn filter_columns(
        &mut self,
        source: NodeId,
        range: ValueRange,
        filter: &Filter,
        mut encoding: Encoding,
    ) -> NodeId {
        let source_height = self.graph.size(source)[1] as u32;
        let taps = match filter {
            _ if *filter == Filter::identity() => return source,
            Filter::Convolve(window) => {
                vec![taps_of(&Window::identity(), &shortened(window, encoding))]
            }
            Filter::Resample(resampling) => {
                let taps = |y: u32| {
                    let mut window = resampling.window(y, source_height);
                    window.first -= y as i32;
                    taps_of(&Window::identity(), &window)
                };
                (0..resampling.length).map(taps).collect()
            }
        };
        // What comes in fixed point is reduced in that, even if the rest of the step needs floats.
        if self.graph.encoding(source).fraction_bits() > 0 && is_gaussian_reduction(filter) {
            encoding = self.graph.encoding(source);
        }
        let height = filter.result_length(source_height) as usize;
        self.weighted_sum(source, range, &taps, height, encoding)
    }

    fn filter_rows(&mut self, source: NodeId, filter: &Filter, encoding: Encoding) -> NodeId {
        if *filter == Filter::identity() {
            return source;
        }
        let source = self.graph.recode(source, encoding);
        if encoding == Encoding::Float {
            self.filter_rows_of::<f32>(source, filter)
        } else {
            self.filter_rows_of::<i16>(source, filter)
        }
    }

    fn filter_rows_of<T: Lane>(&mut self, source: NodeId, filter: &Filter) -> NodeId {
        let encoding = self.graph.encoding(source);
        let [width, height] = self.graph.size(source);
        let size = [filter.result_length(width as u32) as usize, height];
        match filter {
            Filter::Convolve(window) => {
                let stage = RowConvolution::<T>::new(&shortened(window, encoding));
                self.graph.apply(stage, &[source], encoding)
            }
            // In a doubling, even and odd samples each have one window.
            Filter::Resample(resampling) if resampling.pitch() == 0.5 && T::PER_WORD == 2 => {
                let phases = [0, 1].map(|x| Filter::Convolve(resampling.window(x, width as u32)));
                let phases = phases.map(|phase| self.filter_rows(source, &phase, encoding));
                let margin = 0;
                let stage = Interleave::<2> { encoding, margin };
                self.graph.add(stage, &phases, size, encoding)
            }
            Filter::Resample(resampling) => {
                let stage = self.resampler::<T>(resampling, source);
                self.graph.add(stage, &[source], size, encoding)
            }
        }
    }

    /// `taps` are as for [`WeightedSum::new`].
    pub(super) fn weighted_sum(
        &mut self,
        source: NodeId,
        range: ValueRange,
        taps: &[Vec<Tap>],
        height: usize,
        encoding: Encoding,
    ) -> NodeId {
        // Bytes can be read from the input itself, but only without margins.
        let is_vertical = taps.iter().flatten().all(|tap| tap.offset[0] == 0);
        if encoding == Encoding::Float {
            self.weighted_sum_of::<f32>(source, range, taps, height, encoding)
        } else if self.graph.encoding(source) == Encoding::Byte && is_vertical {
            self.weighted_sum_of::<u8>(source, range, taps, height, encoding)
        } else {
            self.weighted_sum_of::<i16>(source, range, taps, height, encoding)
        }
    }

    fn weighted_sum_of<T: Summand>(
        &mut self,
        mut source: NodeId,
        range: ValueRange,
        taps: &[Vec<Tap>],
        height: usize,
        encoding: Encoding,
    ) -> NodeId {
        let [width, source_height] = self.graph.size(source);
        let stage = WeightedSum::<T>::new(taps, source_height, encoding);
        // A reduction reads its source nearly in order, so a source without a halo need not be stored.
        if height >= source_height || self.graph.nodes[source].halo > 1 {
            source = self.graph.source_for(&stage, source, range, height);
        }
        if size_of::<T>() == encoding.bytes() {
            source = self.graph.recode(source, encoding);
        }
        self.graph.add(stage, &[source], [width, height], encoding)
    }

    /// Channels with the same windows share one copy of the weights, to spare the cache.
    fn resampler<T: Lane>(&mut self, resampling: &Resampling, source: NodeId) -> RowResample<T> {
        let [source_width, _] = self.graph.size(source);
        let sample_bytes = size_of::<T>();
        let is_same = |known: &&RowWeights| {
            known.resampling == *resampling
                && known.source_width == source_width
                && known.sample_bytes == sample_bytes
        };
        if let Some(known) = self.matrices.iter().find(is_same) {
            return RowResample(Arc::clone(&known.matrices), PhantomData);
        }
        let matrices = Matrix::all::<T>(resampling, source_width);
        self.matrices.push(RowWeights {
            resampling: *resampling,
            source_width,
            sample_bytes,
            matrices: Arc::clone(&matrices),
        });
        RowResample(matrices, PhantomData)
    }
}

/// Only 8-bit codes can spare the accuracy.
fn shortened(window: &Window, encoding: Encoding) -> Window {
    if encoding == Encoding::FIXED_BYTE {
        window.shortened()
    } else {
        window.clone()
    }
}

/// The taps of both windows in turn, row by row.
fn taps_of(across: &Window, down: &Window) -> Vec<Tap> {
    let mut taps = Vec::with_capacity(across.weights.len() * down.weights.len());
    for (y, y_weight) in (down.first..).zip(&down.weights) {
        for (x, x_weight) in (across.first..).zip(&across.weights) {
            taps.push(Tap {
                offset: [x, y],
                weight: x_weight * y_weight,
            });
        }
    }
    taps.retain(|tap| tap.weight > 0.0);
    taps
}
