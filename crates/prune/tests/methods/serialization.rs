//! Pruning methods in JSON.

use arboret_prune::Pruning;

#[test]
fn every_float_is_exact_in_json() {
    let value = 0.1 + 0.2;
    for method in [
        Pruning::ccp_alpha(value),
        Pruning::ReducedError { hold_out: value },
        Pruning::PreValidation { hold_out: value },
        Pruning::ErrorBased { confidence: value, raising: true },
    ] {
        let text = serde_json::to_string(&method).unwrap();
        assert!(text.contains("\"0.30000000000000004\""), "{text}");
        assert_eq!(serde_json::from_str::<Pruning>(&text).unwrap(), method);
    }
}
