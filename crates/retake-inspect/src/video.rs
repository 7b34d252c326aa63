//! Makes an MP4 file of the frames that a browser has encoded.

use mp4_atom::{
    Atom, Avc1, Avcc, Codec, Dinf, Dref, DrefEntry, Encode, Ftyp, Hdlr, Header, Mdat, Mdhd, Mdia,
    Minf, Moov, Mvhd, Stbl, Stco, Stsc, StscEntry, Stsd, Stss, Stsz, StszSamples, Stts, SttsEntry,
    Tkhd, Trak, Url, Visual, Vmhd, Vp09, VpcC,
};
use retake::{Error, ErrorKind, Result};
use serde::Deserialize;

/// The units of time in a frame.
const FRAME_UNITS: u32 = 1000;
const UNSPECIFIED: u8 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Video {
    codec: VideoCodec,
    width: u16,
    height: u16,
    frame_rate: u8,
    /// The length of each encoded frame.
    sizes: Vec<u32>,
    /// The frames that decode alone, counted from 0.
    keyframes: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum VideoCodec {
    /// With the decoder configuration record that the encoder gave.
    Avc(Vec<u8>),
    Vp9,
}

/// The start of an MP4 file. The encoded frames follow it as they are, and so stay in the page.
///
/// `description` is the page's JSON, with the codec, the picture's size and each frame's length.
pub fn video_header(description: &[u8]) -> Result<Vec<u8>> {
    let video: Video = serde_json::from_slice(description).map_err(Error::invalid)?;
    let frames = video.sizes.len() as u64;
    if frames == 0 || video.frame_rate == 0 {
        return Err(Error::invalid("a video needs a frame and a frame rate"));
    }
    if video.keyframes.iter().any(|&frame| u64::from(frame) >= frames) {
        return Err(Error::invalid("a keyframe lies past the last frame"));
    }
    let bytes: u64 = video.sizes.iter().copied().map(u64::from).sum();
    let bytes = i32::try_from(bytes)
        .map_err(|_| Error::new(ErrorKind::Limit, "a video holds at most 2 GiB: select less"))?;
    let header = |offset| video.header(offset, bytes as usize).map_err(Error::invalid);
    // It says where the frames start, which is its own length.
    header(header(0)?.len() as u32)
}

impl Video {
    fn header(&self, offset: u32, bytes: usize) -> mp4_atom::Result<Vec<u8>> {
        let timescale = u32::from(self.frame_rate) * FRAME_UNITS;
        let duration = self.sizes.len() as u64 * u64::from(FRAME_UNITS);
        let tkhd = Tkhd {
            track_id: 1,
            duration,
            enabled: true,
            in_movie: true,
            width: self.width.into(),
            height: self.height.into(),
            ..Tkhd::default()
        };
        let mdia = Mdia {
            mdhd: Mdhd { timescale, duration, language: "und".into(), ..Mdhd::default() },
            hdlr: Hdlr { handler: b"vide".into(), name: "Retake".into() },
            minf: Minf {
                vmhd: Some(Vmhd::default()),
                dinf: Dinf { dref: Dref { entries: vec![DrefEntry::Url(Url::default())] } },
                stbl: self.sample_table(offset)?,
                ..Minf::default()
            },
        };
        let moov = Moov {
            mvhd: Mvhd { timescale, duration, rate: 1.into(), next_track_id: 2, ..Mvhd::default() },
            trak: vec![Trak { tkhd, mdia, ..Trak::default() }],
            ..Moov::default()
        };
        let compatible_brands = vec![b"isom".into(), b"mp41".into()];
        let mut out = Vec::new();
        Ftyp { major_brand: b"isom".into(), minor_version: 512, compatible_brands }
            .encode(&mut out)?;
        moov.encode(&mut out)?;
        Header { kind: Mdat::KIND, size: Some(bytes) }.encode(&mut out)?;
        Ok(out)
    }

    /// All the frames are one chunk, at `offset`.
    fn sample_table(&self, offset: u32) -> mp4_atom::Result<Stbl> {
        let (width, height, count) = (self.width, self.height, self.sizes.len() as u32);
        let visual = Visual { data_reference_index: 1, width, height, ..Visual::default() };
        let codec = match &self.codec {
            VideoCodec::Avc(record) => {
                let avcc = Avcc::decode_body(&mut record.as_slice())?;
                Codec::from(Avc1 { visual, avcc, ..Avc1::default() })
            }
            VideoCodec::Vp9 => {
                // What the page asks the encoder for: profile 0, level 5.1, 8 bits and 4:2:0.
                // The frames say themselves how their colours are coded.
                let vpcc = VpcC {
                    level: 51,
                    bit_depth: 8,
                    chroma_subsampling: 1,
                    color_primaries: UNSPECIFIED,
                    transfer_characteristics: UNSPECIFIED,
                    matrix_coefficients: UNSPECIFIED,
                    ..VpcC::default()
                };
                Codec::from(Vp09 { visual, vpcc, ..Vp09::default() })
            }
        };
        let timing = SttsEntry { sample_count: count, sample_delta: FRAME_UNITS };
        let chunk =
            StscEntry { first_chunk: 1, samples_per_chunk: count, sample_description_index: 1 };
        Ok(Stbl {
            stsd: Stsd { codecs: vec![codec] },
            stts: Stts { entries: vec![timing] },
            stss: Some(Stss { entries: self.keyframes.iter().map(|frame| frame + 1).collect() }),
            stsc: Stsc { entries: vec![chunk] },
            stsz: Stsz { samples: StszSamples::Different { sizes: self.sizes.clone() } },
            stco: Some(Stco { entries: vec![offset] }),
            ..Stbl::default()
        })
    }
}
