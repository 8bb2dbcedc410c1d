//! PowerPoint presentations, with the master, layout and theme that PowerPoint insists on.

use std::io;

use super::package::{Content, Document, Part, SCHEMAS};
use crate::formats::format::LARGEST;
use crate::formats::{Format, Request, Setting, prose};

const SLIDES: Setting =
    Setting::number("slides", 1, 2000, "number of slides; the label is the first one's title");

pub(crate) static PPTX: Format = Format {
    name: "pptx",
    aliases: &[],
    extension: "pptx",
    mime: "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    description: "a PowerPoint presentation of titled slides",
    padding: "a stored part padding.dat, or the zip's comment for the last few bytes",
    version: 2,
    settings: &[SLIDES],
    is_archive: false,
    largest: LARGEST,
    smallest: |request| DECK.smallest(request),
    plan: |request| DECK.plan(request),
};

static DECK: Document = Document {
    format: &PPTX,
    count: SLIDES,
    suitable_count: |request| (request.size.saturating_sub(4000) / 1100).min(30),
    parts,
};

const MAIN: &str = "ppt/presentation.xml";
const MASTER: &str = "slideMasters/slideMaster1.xml";
const LAYOUT: &str = "slideLayouts/slideLayout1.xml";
const THEME: &str = "theme/theme1.xml";

fn parts(_: &Request, mut content: Content) -> io::Result<Vec<Part>> {
    let slides: Vec<_> = (1..=content.count).map(|number| format!("slides/slide{number}.xml")).collect();
    let fixed =
        [(MASTER, "presentationml.slideMaster"), (LAYOUT, "presentationml.slideLayout"), (THEME, "theme")];
    let mut types = vec![(MAIN.into(), "presentationml.presentation.main")];
    types.extend(fixed.map(|(name, kind)| (format!("ppt/{name}"), kind)));
    types.extend(slides.iter().map(|name| (format!("ppt/{name}"), "presentationml.slide")));
    let mut parts = Part::preamble(&types)?;

    let mut links = vec![("slideMaster", MASTER.into()), ("theme", THEME.into())];
    links.extend(slides.iter().map(|name| ("slide", name.clone())));
    add_part(&mut parts, "presentation.xml", presentation(content.count), links)?;
    add_part(
        &mut parts,
        MASTER,
        master(),
        vec![("slideLayout", format!("../{LAYOUT}")), ("theme", format!("../{THEME}"))],
    )?;
    add_part(
        &mut parts,
        LAYOUT,
        root("sldLayout", &shape_tree("")),
        vec![("slideMaster", format!("../{MASTER}"))],
    )?;
    add_part(&mut parts, THEME, theme(), Vec::new())?;

    for (number, name) in (1..).zip(&slides) {
        let title = content.label.take().or_else(|| content.random.as_mut().map(prose::title));
        let mut shapes =
            text_box(2, 500_000..1_700_000, 3600, &[title.unwrap_or_else(|| format!("{number}"))]);
        if let Some(random) = &mut content.random {
            shapes += &text_box(3, 1_900_000..6_300_000, 2000, &[(); 5].map(|()| prose::sentence(random)));
        }
        add_part(
            &mut parts,
            name,
            root("sld", &shape_tree(&shapes)),
            vec![("slideLayout", format!("../{LAYOUT}"))],
        )?;
    }
    Ok(parts)
}

/// Adds a part in the folder `ppt`, and the part that holds its links if it has any.
fn add_part(
    parts: &mut Vec<Part>,
    name: &str,
    xml: String,
    links: Vec<(&'static str, String)>,
) -> io::Result<()> {
    let path = format!("ppt/{name}");
    parts.push(Part::new(&path, &xml)?);
    if !links.is_empty()
        && let Some((folder, file)) = path.rsplit_once('/')
    {
        parts.push(Part::relationships(&format!("{folder}/_rels/{file}.rels"), links)?);
    }
    Ok(())
}

/// A part's outermost element, with the namespaces that its content uses.
fn root(name: &str, content: &str) -> String {
    let optional = [("<a:", "a", "drawingml/2006/main"), (" r:", "r", "officeDocument/2006/relationships")];
    let used = optional.iter().filter(|(mark, ..)| content.contains(mark));
    let namespaces: String =
        used.map(|(_, prefix, path)| format!(r#" xmlns:{prefix}="{SCHEMAS}/{path}""#)).collect();
    format!(r#"<p:{name} xmlns:p="{SCHEMAS}/presentationml/2006/main"{namespaces}>{content}</p:{name}>"#)
}

fn presentation(slides: u64) -> String {
    // The schema starts slides' ids at 256, and masters' at 2^31. The first two links are the master and the theme.
    let ids: String = (0..slides)
        .map(|slide| format!(r#"<p:sldId id="{}" r:id="rId{}"/>"#, 256 + slide, 3 + slide))
        .collect();
    let content = format!(
        "<p:sldMasterIdLst><p:sldMasterId id=\"2147483648\" r:id=\"rId1\"/></p:sldMasterIdLst>\
         <p:sldIdLst>{ids}</p:sldIdLst><p:sldSz cx=\"12192000\" cy=\"6858000\"/><p:notesSz cx=\"6858000\" cy=\"9144000\"/>"
    );
    root("presentation", &content)
}

fn master() -> String {
    let accents: String = (1..=6).map(|n| format!(r#" accent{n}="accent{n}""#)).collect();
    let content = format!(
        "{}<p:clrMap bg1=\"lt1\" tx1=\"dk1\" bg2=\"lt2\" tx2=\"dk2\"{accents} hlink=\"hlink\" folHlink=\"folHlink\"/>\
         <p:sldLayoutIdLst><p:sldLayoutId id=\"2147483649\" r:id=\"rId1\"/></p:sldLayoutIdLst>",
        shape_tree("")
    );
    root("sldMaster", &content)
}

fn theme() -> String {
    let accents = (1..=6).map(|n| format!("accent{n}"));
    let colours: String = ["dk1", "lt1", "dk2", "lt2"]
        .map(String::from)
        .into_iter()
        .chain(accents)
        .chain(["hlink".into(), "folHlink".into()])
        .map(|name| {
            let colour = if name.starts_with("lt") { "FFFFFF" } else { "203050" };
            format!(r#"<a:{name}><a:srgbClr val="{colour}"/></a:{name}>"#)
        })
        .collect();
    let font = r#"<a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/>"#;
    // The schema wants three of each style.
    let [fills, lines, effects] = [
        r#"<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>"#,
        "<a:ln/>",
        "<a:effectStyle><a:effectLst/></a:effectStyle>",
    ]
    .map(|style| style.repeat(3));
    format!(
        "<a:theme xmlns:a=\"{SCHEMAS}/drawingml/2006/main\" name=\"Plain\"><a:themeElements>\
         <a:clrScheme name=\"Plain\">{colours}</a:clrScheme>\
         <a:fontScheme name=\"Plain\"><a:majorFont>{font}</a:majorFont><a:minorFont>{font}</a:minorFont></a:fontScheme>\
         <a:fmtScheme name=\"Plain\"><a:fillStyleLst>{fills}</a:fillStyleLst><a:lnStyleLst>{lines}</a:lnStyleLst>\
         <a:effectStyleLst>{effects}</a:effectStyleLst><a:bgFillStyleLst>{fills}</a:bgFillStyleLst></a:fmtScheme>\
         </a:themeElements></a:theme>"
    )
}

fn shape_tree(shapes: &str) -> String {
    format!(
        "<p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id=\"1\" name=\"\"/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>\
         <p:grpSpPr/>{shapes}</p:spTree></p:cSld>"
    )
}

/// A box as wide as the slide's margins allow. `down` is in EMU, of which an inch has 914,400, and `font_size` is in
/// hundredths of a point.
fn text_box(id: u32, down: std::ops::Range<u32>, font_size: u32, paragraphs: &[String]) -> String {
    let paragraphs: String = paragraphs
        .iter()
        .map(|text| format!(r#"<a:p><a:r><a:rPr sz="{font_size}"/><a:t>{text}</a:t></a:r></a:p>"#))
        .collect();
    format!(
        "<p:sp><p:nvSpPr><p:cNvPr id=\"{id}\" name=\"Text\"/><p:cNvSpPr txBox=\"1\"/><p:nvPr/></p:nvSpPr>\
         <p:spPr><a:xfrm><a:off x=\"600000\" y=\"{}\"/><a:ext cx=\"11000000\" cy=\"{}\"/></a:xfrm>\
         <a:prstGeom prst=\"rect\"/></p:spPr><p:txBody><a:bodyPr wrap=\"square\"/>{paragraphs}</p:txBody></p:sp>",
        down.start,
        down.len()
    )
}
