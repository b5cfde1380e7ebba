//! The flag that sets each option of the library.

use arboret::io::OptionRef;

/// The flag of `command` or a subcommand whose argument ID is `parameter`. An argument's ID is the
/// name of its field, which matches the library's name for the parameter.
pub fn find_flag(command: &clap::Command, parameter: &str) -> Option<String> {
    let commands = command.get_subcommands().chain([command]);
    let arguments = commands.flat_map(clap::Command::get_arguments);
    let long = arguments
        .filter(|argument| argument.get_id() == parameter)
        .find_map(clap::Arg::get_long)?;
    Some(format!("--{long}"))
}

/// The flag that clap derives from the field `name`.
pub fn derive_flag(name: &str) -> String {
    format!("--{}", name.replace('_', "-"))
}

/// A reading option as it is typed, such as `--task regression`.
pub fn format_flag(option: &OptionRef) -> String {
    let flag = derive_flag(option.name.name());
    match &option.value {
        Some(value) => format!("{flag} {value}"),
        None => flag,
    }
}
