//! The rules for unknown, duplicated, missing and misordered sections.

use arboret::Model;

use crate::{
    OPTIONAL, REQUIRED, encode_format_2_file, encode_section, get_load_error, get_payload, random,
};

/// The tag and the bytes, header included, of each section of `model`.
fn split_sections(model: &Model) -> Vec<(String, Vec<u8>)> {
    let file = model.to_bytes().unwrap();
    let (mut rest, mut sections) = (get_payload(&file), Vec::new());
    while let Some(&tag_length) = rest.first() {
        let tag_end = 1 + usize::from(tag_length);
        let body_length = u64::from_le_bytes(*rest[tag_end + 1..].first_chunk().unwrap());
        let section = rest.split_off(..tag_end + 9 + body_length as usize).unwrap();
        sections.push((String::from_utf8(section[1..tag_end].to_vec()).unwrap(), section.to_vec()));
    }
    sections
}

/// The file of `model` after `edit` has changed its list of sections.
fn edit_sections(model: &Model, edit: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<u8> {
    let mut sections = split_sections(model).into_iter().map(|(_, bytes)| bytes).collect();
    edit(&mut sections);
    encode_format_2_file(&sections.concat())
}

#[test]
fn an_unknown_section_is_skipped_if_optional_and_rejected_if_required() {
    let model = random::generate_forest(1);
    for position in 0..=split_sections(&model).len() {
        let [optional, required] = [OPTIONAL, REQUIRED].map(|necessity| {
            let section = encode_section("future", necessity, &[255; 9]);
            edit_sections(&model, |sections| sections.insert(position, section))
        });
        assert_eq!(Model::from_bytes(&optional).unwrap(), model);
        let message = get_load_error(&required);
        assert!(message.contains("\"future\"") && message.contains("upgrade arboret"), "{message}");
    }
}

#[test]
fn a_duplicated_missing_or_padded_section_is_rejected() {
    let model = random::generate_forest(1);
    for (position, (tag, bytes)) in split_sections(&model).into_iter().enumerate() {
        let padded = encode_section(&tag, REQUIRED, &[&bytes[tag.len() + 10..], &[0]].concat());
        for (file, cause) in [
            (edit_sections(&model, |sections| sections.insert(position, bytes)), "is duplicated"),
            (edit_sections(&model, |sections| drop(sections.remove(position))), "is missing"),
            (edit_sections(&model, |sections| sections[position] = padded), "cannot be decoded"),
        ] {
            // Its absence means no shrinkage and no calibration.
            if ["smoothing-parameters", "shrinkage"].contains(&&*tag) && cause == "is missing" {
                assert_ne!(Model::from_bytes(&file).unwrap(), model);
                continue;
            }
            let message = get_load_error(&file);
            assert!(message.contains(&format!("damaged: section {tag:?} {cause}")), "{message}");
        }
    }
}

#[test]
fn sections_may_be_in_any_order_with_the_trees_last() {
    let model = random::generate_forest(1);
    let swapped = edit_sections(&model, |sections| sections.swap(0, 1));
    assert_eq!(Model::from_bytes(&swapped).unwrap(), model);
    let trees_first = edit_sections(&model, |sections| sections.rotate_right(1));
    assert!(get_load_error(&trees_first).contains("is out of order"));
}
