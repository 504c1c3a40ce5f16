//! The element IDs of RFC 8794 and RFC 9559.

pub const EBML: u32 = 0x1a45_dfa3;
pub const VOID: u32 = 0xec;
pub const CRC: u32 = 0xbf;
pub const SEGMENT: u32 = 0x1853_8067;

pub const SEEK_HEAD: u32 = 0x114d_9b74;
pub const SEEK: u32 = 0x4dbb;
pub const SEEK_ID: u32 = 0x53ab;
pub const SEEK_POSITION: u32 = 0x53ac;
pub const INFO: u32 = 0x1549_a966;
pub const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
pub const DURATION: u32 = 0x4489;
pub const MUXING_APP: u32 = 0x4d80;
pub const WRITING_APP: u32 = 0x5741;
pub const CHAPTERS: u32 = 0x1043_a770;
pub const EDITION: u32 = 0x45b9;
pub const CHAPTER: u32 = 0xb6;
pub const CHAPTER_DISPLAY: u32 = 0x80;

pub const CLUSTER: u32 = 0x1f43_b675;
pub const TIMESTAMP: u32 = 0xe7;
pub const CLUSTER_POSITION: u32 = 0xa7;
pub const PREVIOUS_SIZE: u32 = 0xab;
pub const SILENT_TRACKS: u32 = 0x5854;
pub const SIMPLE_BLOCK: u32 = 0xa3;
pub const BLOCK_GROUP: u32 = 0xa0;
pub const BLOCK: u32 = 0xa1;
pub const BLOCK_DURATION: u32 = 0x9b;
pub const REFERENCE_BLOCK: u32 = 0xfb;
pub const BLOCK_ADDITIONS: u32 = 0x75a1;
pub const BLOCK_MORE: u32 = 0xa6;
pub const BLOCK_ADDITIONAL: u32 = 0xa5;

pub const TRACKS: u32 = 0x1654_ae6b;
pub const TRACK_ENTRY: u32 = 0xae;
pub const TRACK_NUMBER: u32 = 0xd7;
pub const TRACK_UID: u32 = 0x73c5;
pub const TRACK_TYPE: u32 = 0x83;
pub const CODEC_ID: u32 = 0x86;
pub const CODEC_PRIVATE: u32 = 0x63a2;
pub const CODEC_NAME: u32 = 0x25_8688;
pub const MAX_BLOCK_ADDITION_ID: u32 = 0x55ee;
pub const BLOCK_ADDITION_MAPPING: u32 = 0x41e4;
pub const CONTENT_ENCODINGS: u32 = 0x6d80;
pub const CONTENT_SCOPE: u32 = 0x5032;
pub const CONTENT_COMPRESSION: u32 = 0x5034;
pub const COMPRESSION_ALGORITHM: u32 = 0x4254;
pub const COMPRESSION_SETTINGS: u32 = 0x4255;

pub const VIDEO: u32 = 0xe0;
pub const PIXEL_WIDTH: u32 = 0xb0;
pub const PIXEL_HEIGHT: u32 = 0xba;
/// Left and top, and right and bottom.
pub const PIXEL_CROP: [[u32; 2]; 2] = [[0x54cc, 0x54bb], [0x54dd, 0x54aa]];
pub const DISPLAY_WIDTH: u32 = 0x54b0;
pub const DISPLAY_HEIGHT: u32 = 0x54ba;
pub const FLAG_INTERLACED: u32 = 0x9a;
pub const FIELD_ORDER: u32 = 0x9d;
pub const ALPHA_MODE: u32 = 0x53c0;
pub const UNCOMPRESSED_FOURCC: u32 = 0x2e_b524;
pub const COLOUR: u32 = 0x55b0;
pub const DEPTH_AND_CHROMA: std::ops::RangeInclusive<u32> = 0x55b2..=0x55b8;
pub const CHROMA_SITING: [u32; 2] = [0x55b7, 0x55b8];
pub const RANGE: u32 = 0x55b9;
/// The primaries, the transfer and the matrix.
pub const COLOUR_CODES: [u32; 3] = [0x55bb, 0x55ba, 0x55b1];
pub const PROJECTION: u32 = 0x7670;
pub const PROJECTION_TYPE: u32 = 0x7671;
pub const POSE_YAW: u32 = 0x7673;
pub const POSE_PITCH: u32 = 0x7674;
pub const POSE_ROLL: u32 = 0x7675;

pub const CUES: u32 = 0x1c53_bb6b;
pub const CUE_POINT: u32 = 0xbb;
pub const CUE_TIME: u32 = 0xb3;
pub const CUE_TRACK_POSITIONS: u32 = 0xb7;
pub const CUE_TRACK: u32 = 0xf7;
pub const CUE_CLUSTER_POSITION: u32 = 0xf1;

pub const ATTACHMENTS: u32 = 0x1941_a469;
pub const FILE_NAME: u32 = 0x466e;
pub const FILE_MEDIA_TYPE: u32 = 0x4660;
pub const FILE_DATA: u32 = 0x465c;

pub const TAGS: u32 = 0x1254_c367;
pub const TAG: u32 = 0x7373;
pub const TARGETS: u32 = 0x63c0;
pub const TAG_TRACK_UID: u32 = 0x63c5;
pub const SIMPLE_TAG: u32 = 0x67c8;
pub const TAG_NAME: u32 = 0x45a3;
