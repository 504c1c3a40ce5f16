//! The objects in GstAnalytics metas, which detectors attach from GStreamer 1.24 on.
//!
//! The GstAnalytics library is already loaded if a buffer has such a meta. Its functions are looked
//! up at run time, so that one build runs with and without it.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use glib::ffi::{GFALSE, GQuark, gboolean};
use gst::ffi::GstMeta;
use libloading::Library;

use crate::elements::error::Error;
use crate::plan::Bounds;

const API: &str = "GstAnalyticsRelationMetaAPI";

/// `GstAnalyticsMtd`: one entry of a meta.
#[repr(C)]
struct Mtd {
    id: u32,
    meta: *const GstMeta,
}

/// The quark of an object's type, and its box.
type Object = (GQuark, Bounds);

type Int = *mut i32;
type Float = *mut f32;

struct Functions {
    object_mtd_type: unsafe extern "C" fn() -> usize,
    iterate: unsafe extern "C" fn(*const GstMeta, *mut *mut c_void, usize, *mut Mtd) -> gboolean,
    object_type: unsafe extern "C" fn(*const Mtd) -> GQuark,
    location: unsafe extern "C" fn(*const Mtd, Int, Int, Int, Int, Float) -> gboolean,
    /// From 1.26 on.
    oriented_location:
        Option<unsafe extern "C" fn(*const Mtd, Int, Int, Int, Int, Float, Float) -> gboolean>,
    _library: Library,
}

pub fn objects(buffer: &gst::BufferRef) -> Result<Vec<Object>, Error> {
    static FUNCTIONS: OnceLock<Result<Functions, String>> = OnceLock::new();
    let mut objects = Vec::new();
    for meta in (buffer.iter_meta::<gst::Meta>()).filter(|meta| meta.api().name() == API) {
        let find = || Functions::find(&meta).map_err(|error| error.to_string());
        let functions = FUNCTIONS.get_or_init(find).as_ref();
        (functions.map_err(|cause| Error::Analytics(cause.clone()))?).read(&meta, &mut objects);
    }
    Ok(objects)
}

impl Functions {
    fn find(meta: &gst::MetaRef<gst::Meta>) -> Result<Self, Box<dyn std::error::Error>> {
        let library = library_of(meta)?;
        // SAFETY: the types are those of the library's headers, and it stays loaded beside them.
        unsafe {
            Ok(Self {
                object_mtd_type: *library.get(b"gst_analytics_od_mtd_get_mtd_type")?,
                iterate: *library.get(b"gst_analytics_relation_meta_iterate")?,
                object_type: *library.get(b"gst_analytics_od_mtd_get_obj_type")?,
                location: *library.get(b"gst_analytics_od_mtd_get_location")?,
                oriented_location: (library
                    .get(b"gst_analytics_od_mtd_get_oriented_location")
                    .ok())
                .map(|symbol| *symbol),
                _library: library,
            })
        }
    }

    fn read(&self, meta: &gst::MetaRef<gst::Meta>, objects: &mut Vec<Object>) {
        let (mut state, meta) = (ptr::null_mut(), meta.as_ptr());
        let mut mtd = Mtd { id: 0, meta };
        // SAFETY: the meta is alive and of this library, which only reads it. Each call gets an
        // entry of the type that it expects, and room for all its results.
        unsafe {
            while (self.iterate)(meta, &mut state, (self.object_mtd_type)(), &mut mtd) != GFALSE {
                let ([mut x, mut y, mut w, mut h], [mut angle, mut score]) = ([0; 4], [0.0; 2]);
                match self.oriented_location {
                    Some(get) => get(&mtd, &mut x, &mut y, &mut w, &mut h, &mut angle, &mut score),
                    None => (self.location)(&mtd, &mut x, &mut y, &mut w, &mut h, &mut score),
                };
                objects.push((
                    (self.object_type)(&mtd),
                    bounding_box([x, y], [w, h], angle),
                ));
            }
        }
    }
}

/// The bounding box of a box that is rotated about its centre by `radians`.
fn bounding_box(corner: [i32; 2], size: [i32; 2], radians: f32) -> Bounds {
    let mut bounds = Bounds::new(corner.map(i64::from), size.map(i64::from));
    if size.iter().all(|&side| side > 0) {
        let (size, (sin, cos)) = (size.map(f64::from), f64::from(radians).sin_cos());
        for axis in 0..2 {
            let (along, across) = (size[axis], size[1 - axis]);
            // The diagonal is also the result if the angle is NaN.
            let extent = (along * cos.abs() + across * sin.abs()).min(along.hypot(across));
            // The tolerance keeps a right angle, which no float is exactly, from adding a pixel.
            let growth = ((extent - along) / 2.0 - 1e-3).ceil() as i64;
            bounds.start[axis] -= growth;
            bounds.end[axis] += growth;
        }
    }
    bounds
}

/// The library that holds the meta's own functions, whatever its name and folder.
#[cfg(unix)]
fn library_of(meta: &gst::MetaRef<gst::Meta>) -> Result<Library, Box<dyn std::error::Error>> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: a live meta points to its info. `Dl_info` is plain data, and its name is a C string
    // once `dladdr` has succeeded. Opening a library that is loaded runs none of its code.
    unsafe {
        let function = (*(*meta.as_ptr()).info).init_func;
        let address = function.map_or(ptr::null(), |function| function as *const c_void);
        let mut owner: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut owner) == 0 {
            return Err("their library was not found".into());
        }
        let path = OsStr::from_bytes(CStr::from_ptr(owner.dli_fname).to_bytes());
        Ok(Library::new(path)?)
    }
}

/// The library has one name in builds with Microsoft's compiler, and another with MinGW.
#[cfg(windows)]
fn library_of(_: &gst::MetaRef<gst::Meta>) -> Result<Library, Box<dyn std::error::Error>> {
    let open = libloading::os::windows::Library::open_already_loaded;
    let library = open("gstanalytics-1.0-0.dll").or_else(|_| open("libgstanalytics-1.0-0.dll"));
    Ok(library?.into())
}
