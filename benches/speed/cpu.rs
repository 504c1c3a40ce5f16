//! The cases that concern only `backend=cpu`.

use crate::player::Outcome;
use crate::report::table;
use crate::run::{Case, UHD};

pub fn threads() -> Outcome {
    for settings in ["sigma=2", "sigma=20"] {
        let case = |count| Case::new(count, &format!("backend=cpu n-threads={count} {settings}"));
        table(
            &format!("Threads, 1080p, `{settings}`"),
            [1, 2, 4, 8, 16].map(case),
        )?;
        println!();
    }
    Ok(())
}

pub fn small_region() -> Outcome {
    const REGION: &str = "regions=<<1800,1000,128,128>>";
    for settings in ["sigma=2", "sigma=20"] {
        let case =
            |name, region| Case::new(name, &format!("backend=cpu {settings} {region}")).at(UHD);
        let writable = Case {
            is_writable: true,
            ..case("The same in a writable buffer", REGION)
        };
        let cases = [
            case("Whole frame", ""),
            case("One region of 128×128", REGION),
            writable,
        ];
        table(&format!("4K, `{settings}`"), cases)?;
        println!();
    }
    Ok(())
}
