//! Filters one frame at a time, from one slice to another.

use std::fmt;
use std::sync::Arc;

use frame::Layout;

use super::{Error, FrameInfo, Selection};
use crate::cpu::{self, Cpu};
use crate::effects::{self, PlanParams, Settings};
use crate::gpu::{self, Gpu};
use crate::plan::Mask;

/// An effect that is ready for frames of one format and size.
///
/// Make it once and use it for every frame, since it keeps its threads, working memory and shaders.
/// After an error, the output holds no usable frame.
pub struct Filter {
    settings: Settings,
    /// That of the caller's slices.
    layout: Layout,
    engine: Engine,
    /// What the engine's plan was made from.
    planned: Option<PlanParams>,
}

#[expect(clippy::large_enum_variant, reason = "a filter has only one")]
enum Engine {
    Cpu(cpu::Engine),
    Gpu(gpu::Engine),
}

impl Filter {
    /// Makes a filter with a thread for each core, up to 16.
    pub fn on_cpu(info: &FrameInfo, settings: Settings) -> Result<Self, Error> {
        let cpu = Cpu::new(None).map_err(Error::of_cpu)?;
        let engine = cpu::Engine::new(Arc::new(cpu), info.layout.clone(), None);
        Self::new(info, settings, Engine::Cpu(engine))
    }

    /// Makes a filter on the best GPU, which all filters of the process share. If there is only one
    /// that is emulated in software, it takes that.
    ///
    /// ```
    /// use gstrustpostfx::{Filter, Format, FrameInfo, Settings};
    ///
    /// let info = FrameInfo::new(Format::Nv12, 640, 360)?;
    /// let mut filter = Filter::on_gpu(&info, Settings::default())
    ///     .or_else(|_| Filter::on_cpu(&info, Settings::default()))?;
    ///
    /// let grey = vec![128; info.bytes()];
    /// let mut blurred = vec![0; info.bytes()];
    /// filter.apply(&grey, &mut blurred)?;
    /// assert_eq!(blurred, grey);
    /// # Ok::<(), gstrustpostfx::Error>(())
    /// ```
    pub fn on_gpu(info: &FrameInfo, settings: Settings) -> Result<Self, Error> {
        let gpu = Gpu::shared("").map_err(Error::of_gpu)?;
        let in_words = Layout {
            colorimetry: info.layout.colorimetry,
            is_cosited: info.layout.is_cosited,
            ..Layout::named(info.layout.format.name, info.layout.size)
        };
        let engine = gpu::Engine::new(gpu, in_words, None).map_err(Error::of_gpu)?;
        Self::new(info, settings, Engine::Gpu(engine))
    }

    fn new(info: &FrameInfo, settings: Settings, engine: Engine) -> Result<Self, Error> {
        settings.check().map_err(Error::Settings)?;
        Ok(Self {
            settings,
            layout: info.layout.clone(),
            engine,
            planned: None,
        })
    }

    /// Changes the effect for the next frame. After an error, it stays as it was.
    pub fn set_settings(&mut self, settings: Settings) -> Result<(), Error> {
        settings.check().map_err(Error::Settings)?;
        self.settings = settings;
        Ok(())
    }

    /// Filters the whole frame. Both slices need at least [`FrameInfo::bytes`].
    pub fn apply(&mut self, input: &[u8], output: &mut [u8]) -> Result<(), Error> {
        self.load_plan(self.settings.clone(), false)?;
        self.run(input, output, &Mask::full())
    }

    /// Filters what is selected, and copies the rest of the frame.
    pub fn apply_within(
        &mut self,
        input: &[u8],
        output: &mut [u8],
        selection: &Selection,
    ) -> Result<(), Error> {
        let mut settings = self.settings.clone();
        let mask = selection.prepare(self.layout.size, &mut settings)?;
        self.load_plan(settings, true)?;
        self.run(input, output, &mask)
    }

    fn load_plan(&mut self, settings: Settings, masked: bool) -> Result<(), Error> {
        let params = PlanParams {
            settings,
            interlaced: false,
            masked,
            force_plan: true,
            is_for_cpu: matches!(self.engine, Engine::Cpu(_)),
        };
        if self.planned.take().as_ref() != Some(&params) {
            let plan = |layout| effects::plan(&params, layout).expect("a plan is forced");
            match &mut self.engine {
                Engine::Cpu(engine) => engine.load(&plan(&self.layout)),
                Engine::Gpu(engine) => {
                    let plan = plan(engine.layout());
                    engine.load(&plan).map_err(Error::of_gpu)?;
                }
            }
        }
        self.planned = Some(params);
        Ok(())
    }

    fn run(&mut self, input: &[u8], output: &mut [u8], mask: &Mask) -> Result<(), Error> {
        let layout = &self.layout;
        for (name, length) in [("input", input.len()), ("output", output.len())] {
            if length < layout.bytes {
                let needed = layout.bytes;
                let cause = format!("The {name} has {length} bytes, but the frame needs {needed}.");
                return Err(Error::Frame(cause));
            }
        }
        match &mut self.engine {
            Engine::Cpu(engine) => {
                let result = engine.job().run(input, &layout.planes, mask, output);
                result.map_err(Error::of_cpu)
            }
            Engine::Gpu(engine) => engine.run(input, layout, mask, output).map_err(|error| {
                self.planned = None;
                Error::of_gpu(error)
            }),
        }
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Filter")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
