use super::*;
use crate::frame::Size;

const BYTES: usize = 16 * 8;

/// An engine that copies GRAY8 frames, on a device of its own.
fn copier(size: Size) -> Engine {
    let layout = Layout::example("GRAY8", size);
    let plan = Plan::copy(&layout, false);
    let mut engine = Engine::new(Gpu::unshared(), layout, None).unwrap();
    engine.load(&plan).unwrap();
    engine
}

fn staged(engine: &Engine, level: u8) -> Input<Vec<u8>> {
    Input {
        import: None,
        bytes: vec![level; BYTES],
        planes: engine.layout.planes.clone(),
    }
}

fn submit(engine: &mut Engine, level: u8) -> Result<Job<Vec<u8>, Vec<u8>>, Error> {
    engine.submit(
        staged(engine, level),
        &Mask::everywhere(),
        Output {
            import: None,
            bytes: vec![0; BYTES],
        },
    )
}

#[test]
fn frames_in_flight_keep_apart_and_leave_their_buffers_for_the_next() {
    let mut engine = copier([16, 8]);
    for levels in [[1, 2, 3], [4, 5, 6]] {
        let jobs = levels.map(|level| submit(&mut engine, level).unwrap());
        for (job, level) in jobs.into_iter().zip(levels) {
            assert_eq!(job.finish().unwrap().bytes, [level; BYTES]);
        }
        let leftovers = engine.leftovers.lock();
        assert_eq!((leftovers.uploads.len(), leftovers.downloads.len()), (3, 3));
    }
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn imported_frames_take_the_copy_queues_only_behind_another() {
    // Large enough for any adapter's copy queues, and no whole number of their pieces.
    let mut engine = copier([2000, 1001]);
    let frame = |engine: &Engine, level: u8| {
        let bytes = vec![level; engine.layout.bytes];
        // SAFETY: `Input` and `Output` drop the import before the bytes, which never move.
        let import = unsafe { engine.gpu.import(&bytes) }.unwrap();
        (Some(Arc::new(import)), bytes)
    };
    for levels in [[1, 2, 3], [4, 5, 6]] {
        let jobs = levels.map(|level| {
            let ((import, bytes), planes) = (frame(&engine, level), engine.layout.planes.clone());
            let input = Input {
                import,
                bytes,
                planes,
            };
            let (import, bytes) = frame(&engine, 0);
            (engine.submit(input, &Mask::everywhere(), Output { import, bytes })).unwrap()
        });
        for (job, level) in jobs.into_iter().zip(levels) {
            assert!(
                job.finish()
                    .unwrap()
                    .bytes
                    .iter()
                    .all(|&byte| byte == level)
            );
        }
        let expected = if engine.gpu.queue.copy_queues.is_some() {
            2
        } else {
            0
        };
        assert_eq!(engine.leftovers.lock().crossings.len(), expected);
    }
    assert!(engine.gpu.queue.copy_queues.is_some() || !engine.gpu.name().contains("llvmpipe"));
}

#[test]
#[cfg(any(target_os = "linux", windows))]
fn passes_that_are_recorded_ahead_serve_the_next_frame_in_that_output() {
    let mut engine = copier([16, 8]);
    let mut outputs = [(); 2].map(|()| {
        let bytes = vec![0; BYTES];
        // SAFETY: the pair and `Output` drop the import before the bytes, which never move.
        let import = unsafe { engine.gpu.import(&bytes) }.unwrap();
        (Arc::new(import), bytes)
    });
    for (level, left_unused) in (1..).zip([0, 1, 1, 1, 1]) {
        let (import, bytes) = &mut outputs[usize::from(level % 2)];
        let output = Output {
            import: Some(Arc::clone(import)),
            bytes: std::mem::take(bytes),
        };
        let job = engine.submit(staged(&engine, level), &Mask::everywhere(), output);
        *bytes = job.unwrap().finish().unwrap().bytes;
        assert_eq!(*bytes, [level; BYTES]);
        assert_eq!(engine.program.recordings.count(), left_unused);
        engine.record_ahead();
    }
}

#[test]
fn a_destroyed_device_gives_errors_and_no_frame() {
    let mut engine = copier([16, 8]);
    let job = submit(&mut engine, 1).unwrap();
    engine.gpu.destroy();
    assert!(matches!(job.finish(), Err(Error::Lost(_))));
    assert!(matches!(submit(&mut engine, 2), Err(Error::Lost(_))));
}

#[test]
fn an_engine_without_a_plan_gives_no_frame() {
    let mut engine = copier([16, 8]);
    engine.program = Program::default();
    assert!(matches!(submit(&mut engine, 1), Err(Error::Refused(_))));
}
