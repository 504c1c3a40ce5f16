//! The effects beyond blur and Sobel, beside FFmpeg's and OpenCV's, at 1080p.

use crate::peers;
use crate::player::Outcome;
use crate::report::{comparison_row, head, medians};
use crate::run::{self, Case, HD};

/// The sharp band has the middle 160 rows, and the blur reaches its full strength 400 rows away.
const GRADED: &str = "graded=true invert-regions=true regions=<<0,460,1920,160>> feather=400";

/// The same for `varblur`, whose box has the variance of that Gaussian at a radius of 14.
const VARBLUR: &str = "split[frame][copy];[copy]trim=end_frame=1,\
    geq=lum='14*clip((abs(Y-540)-80)/400,0,1)':cb='7*clip((abs(Y-270)-40)/200,0,1)':cr='7*clip((abs(Y-270)-40)/200,0,1)'[radii];\
    [frame][radii]varblur=max_r=255";

/// The element's settings, FFmpeg's filter, and the kind and amount for `opencv.py`.
type Job = (String, Option<String>, Option<(&'static str, u32)>);

fn jobs() -> Vec<Job> {
    let by_radius = |mode, radius, ffmpeg, in_opencv: bool| {
        (
            format!("mode={mode} radius={radius}"),
            ffmpeg,
            in_opencv.then_some((mode, radius)),
        )
    };
    let mut jobs = Vec::new();
    for radius in [8, 64, 512] {
        let dblur = format!("dblur=angle=30:radius={radius}");
        jobs.push((
            format!("mode=motion angle=30 radius={radius}"),
            Some(dblur),
            None,
        ));
    }
    jobs.extend([8, 64, 512].map(|radius| by_radius("zoom", radius, None, false)));
    jobs.extend([3, 16, 64].map(|radius| by_radius("disc", radius, None, true)));
    jobs.extend([1, 2, 3, 16].map(|radius| {
        by_radius(
            "median",
            radius,
            Some(format!("median=radius={radius}")),
            true,
        )
    }));
    for sigma in [1, 3, 8] {
        let filter = format!("bilateral=sigmaS={sigma}:sigmaR=0.1:planes=7");
        jobs.push((
            format!("mode=bilateral sigma={sigma}"),
            Some(filter),
            Some(("bilateral", sigma)),
        ));
    }
    jobs.push((
        "mode=canny".into(),
        Some("edgedetect=mode=canny:planes=y:low=0.2:high=0.5".into()),
        Some(("canny", 0)),
    ));
    jobs.push((format!("sigma=8 {GRADED}"), Some(VARBLUR.into()), None));
    jobs.push((format!("sigma=256 {GRADED}"), None, None));
    jobs
}

pub fn print() -> Outcome {
    head(&[
        "Frames/s",
        "rustpostfx",
        "FFmpeg",
        "OpenCV",
        "Over the fastest peer",
    ]);
    for (settings, ffmpeg, opencv) in jobs() {
        let rates = medians(|| {
            Ok([
                Some(run::round(&Case::new("", &settings))?.frames_per_second),
                (ffmpeg.as_ref()).and_then(|filter| peers::ffmpeg_filter(filter, HD)),
                opencv.and_then(|(kind, amount)| peers::opencv_filter(kind, amount, HD)),
            ])
        })?;
        let name = format!("`{}`", settings.replace(GRADED, "graded=true"));
        comparison_row(&name, &rates, &rates[1..]);
    }
    Ok(())
}
