//! A clip that shows which frames an output has, and whether its audio is in step.

use super::TestDir;

/// 100 frames in 4 s, each with its number in binary, and a tone that begins with frame 50.
pub const NUMBERED: &str = "-f lavfi -i color=s=96x64:r=25:d=4,format=yuv420p,\
    geq=lum='if(bitand(N,pow(2,floor(X/12))),235,16)':cb=128:cr=128 \
    -f lavfi -i aevalsrc='gte(t,2)*cos(2*PI*500*t)/2':d=4:s=48000";

impl TestDir {
    /// Returns the number of each frame of a [`NUMBERED`] clip.
    pub fn numbers(&self, file: &str) -> Vec<usize> {
        let number = |frame: &[u8]| {
            let bit = |index: usize| usize::from(frame[32 * 96 + 12 * index + 6] > 128) << index;
            (0..8).map(bit).sum()
        };
        (self.pixels(file, "gray").chunks(96 * 64).map(number)).collect()
    }

    /// Asserts that the tone begins within 8 ms of where it does in `original`, against frame 50.
    /// FFmpeg counts the 6.5 ms that Opus skips twice in some containers.
    #[track_caller]
    pub fn assert_in_step(&self, file: &str, original: &str) {
        let [new, old] = [file, original].map(|file| self.audio_delay(file));
        assert!((new - old).abs() < 0.008, "{file}: {new} s, was {old} s");
    }

    pub fn audio_delay(&self, file: &str) -> f64 {
        let probe = self.probe(file);
        let time_of = |kind: &str, frame: usize| {
            let stream = (probe.streams().iter()).position(|stream| stream["codec_type"] == kind);
            let times = probe.each("frame", stream.expect(kind), "best_effort_timestamp_time");
            // MPEG-PS states a time only for the first frame in each packet.
            let seconds = |frame: usize| Some(times[frame][0].as_str()?.parse::<f64>().unwrap());
            seconds(frame).unwrap_or_else(|| seconds(0).unwrap() + frame as f64 / 25.0)
        };
        let samples = self.samples(file);
        let tone = (samples.iter()).position(|sample| sample.abs_diff(128) > 24);
        let frame = self.numbers(file).iter().position(|&number| number == 50);
        time_of("audio", 0) + tone.unwrap() as f64 / 48000.0 - time_of("video", frame.unwrap())
    }

    /// Returns the seconds of audio that a file has.
    pub fn audio_length(&self, file: &str) -> f64 {
        self.samples(file).len() as f64 / 48000.0
    }

    fn samples(&self, file: &str) -> Vec<u8> {
        self.decoded(file, "-ac 1 -ar 48000 -f u8")
    }
}
