/// The value of a flag such as `--ignore A,B`. In a name, `\,` stands for a comma.
#[derive(Clone)]
pub struct Names(Vec<String>);

impl Names {
    /// The names from every use of a flag.
    pub fn flatten(lists: &[Self]) -> Vec<String> {
        lists.iter().flat_map(|list| list.0.clone()).collect()
    }
}

impl From<&str> for Names {
    fn from(text: &str) -> Self {
        // NUL stands for an escaped comma, as no argument can contain one.
        let text = text.replace("\\,", "\0");
        let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
        Self(names.map(|name| name.replace('\0', ",")).collect())
    }
}
