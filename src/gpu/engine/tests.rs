use frame::{Field, Size};

use super::*;

type Frame = crate::gpu::HostFrame<Vec<u8>>;

/// An engine that copies GRAY8 frames, on a device of its own.
fn new_engine(adapter: &str, size: Size) -> Engine {
    let layout = Layout::named("GRAY8", size);
    let mut plan = Plan::new(&layout);
    let input = plan.read(Field::PROGRESSIVE, false);
    plan.write(Field::PROGRESSIVE, input, None);
    let mut engine = Engine::new(Gpu::unshared(adapter), layout, None).unwrap();
    engine.load(&plan).unwrap();
    engine
}

fn staged(engine: &Engine, level: u8) -> Frame {
    let (import, bytes) = (None, vec![level; engine.layout.bytes]);
    Frame { import, bytes }
}

#[cfg(target_os = "linux")]
fn imported(engine: &Engine, level: u8) -> Frame {
    let mut frame = staged(engine, level);
    // SAFETY: a `HostFrame` drops its import before its bytes, which never move.
    frame.import = Some(Arc::new(
        unsafe { crate::gpu::Import::new(&engine.shared.gpu, &frame.bytes) }.unwrap(),
    ));
    frame
}

fn submit(
    engine: &mut Engine,
    [input, output]: [Frame; 2],
) -> Result<Submission<Vec<u8>, Vec<u8>>, Error> {
    let [input, output] = [input, output].map(crate::gpu::Frame::Host);
    engine.submit(input, &engine.layout.planes.clone(), &Mask::full(), output)
}

/// Keeps three frames in flight, twice, and checks each result.
fn copy_two_bursts(engine: &mut Engine, frame: fn(&Engine, u8) -> Frame) {
    for levels in [[1, 2, 3], [4, 5, 6]] {
        let frames = levels.map(|level| [frame(engine, level), frame(engine, 0)]);
        let submissions = frames.map(|frames| submit(engine, frames).unwrap());
        for (submission, level) in submissions.into_iter().zip(levels) {
            assert!(
                submission
                    .wait()
                    .unwrap()
                    .bytes
                    .unwrap()
                    .iter()
                    .all(|&byte| byte == level)
            );
        }
    }
}

#[test]
fn frames_in_flight_have_their_own_staging_buffers_and_later_frames_reuse_them() {
    let mut engine = new_engine("", [16, 8]);
    copy_two_bursts(&mut engine, staged);
    let state = engine.shared.state.lock();
    assert_eq!(
        (state.free_uploads.len(), state.free_downloads.len()),
        (3, 3)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn imported_frames_use_the_copy_queues_only_while_another_is_in_flight() {
    // This adapter is known to take that path. The size is no multiple of a download's chunks.
    let mut engine = new_engine("llvmpipe", [2000, 1001]);
    copy_two_bursts(&mut engine, imported);
    assert_eq!(engine.shared.state.lock().free_transfers.len(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn passes_that_are_recorded_ahead_serve_the_next_frame_in_that_output() {
    let mut engine = new_engine("", [16, 8]);
    let mut outputs = [0, 0].map(|level| imported(&engine, level));
    for (level, left_unused) in (1..).zip([0, 1, 1, 1, 1]) {
        let output = &mut outputs[usize::from(level % 2)];
        let (import, bytes) = (output.import.clone(), std::mem::take(&mut output.bytes));
        let frames = [staged(&engine, level), Frame { import, bytes }];
        output.bytes = submit(&mut engine, frames)
            .unwrap()
            .wait()
            .unwrap()
            .bytes
            .unwrap();
        assert_eq!(output.bytes, [level; 16 * 8]);
        assert_eq!(engine.program.prerecorded.count(), left_unused);
        engine.record_ahead();
    }
}

#[test]
fn a_destroyed_device_gives_errors_and_no_frame() {
    let mut engine = new_engine("", [16, 8]);
    let [first, second] = [1, 2].map(|level| [staged(&engine, level), staged(&engine, 0)]);
    let submission = submit(&mut engine, first).unwrap();
    engine.shared.gpu.destroy();
    assert!(matches!(submission.wait(), Err(Error::Lost(_))));
    assert!(matches!(submit(&mut engine, second), Err(Error::Lost(_))));
}

#[test]
fn an_engine_without_a_plan_gives_no_frame() {
    let mut engine = new_engine("", [16, 8]);
    engine.program = Program::default();
    let frames = [1, 0].map(|level| staged(&engine, level));
    assert!(matches!(
        submit(&mut engine, frames),
        Err(Error::Refused(_))
    ));
}

#[test]
#[cfg(target_os = "linux")]
fn input_and_output_may_each_be_on_the_host_or_on_the_device() {
    use crate::gpu::DeviceFrame;
    use crate::gpu::Frame::{Device, Host};
    let mut engine = new_engine("", [16, 8]);
    let [first, second] =
        [(); 2].map(|()| DeviceFrame::new(&engine.shared.gpu, &engine.layout, false).unwrap());
    let steps = [
        (Host(staged(&engine, 7)), Device(first.clone())),
        (Device(first), Device(second.clone())),
        (Device(second), Host(staged(&engine, 0))),
    ];
    let planes = engine.layout.planes.clone();
    let results = steps.map(|(input, output)| {
        engine
            .submit(input, &planes, &Mask::full(), output)
            .unwrap()
            .wait()
            .unwrap()
            .bytes
    });
    assert_eq!(results, [None, None, Some(vec![7; 16 * 8])]);
}
