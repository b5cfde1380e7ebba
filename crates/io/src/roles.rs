//! The role that the training options give each column.

use arboret_data::Levels;
use arboret_data::encoder::DeclaredType;

use crate::{Error, ErrorKind, OptionName, OrdinalColumn, Reader, Result, Task, TrainOptions};

#[derive(Clone, PartialEq)]
pub(crate) enum Role {
    /// A feature, unless it is an identifier.
    Inferred,
    Included,
    Categorical,
    Ordinal(Levels),
    Ignored,
    Weight,
    Target,
}

impl Role {
    /// The option that assigns this role.
    fn get_option_name(&self) -> OptionName {
        match self {
            Self::Inferred | Self::Included => OptionName::Include,
            Self::Categorical => OptionName::Categorical,
            Self::Ordinal(_) => OptionName::Ordinal,
            Self::Ignored => OptionName::Ignore,
            Self::Weight => OptionName::Weight,
            Self::Target => OptionName::Target,
        }
    }

    /// The type that the user declared or, failing that, `declared_by_file`.
    pub fn get_declared_type(&self, declared_by_file: DeclaredType) -> DeclaredType {
        match self {
            Self::Categorical => DeclaredType::Categorical,
            Self::Ordinal(levels) => DeclaredType::Ordinal(levels.clone()),
            _ => declared_by_file,
        }
    }
}

impl Reader {
    /// Each column's role, and the task if the options imply one.
    pub(crate) fn assign_roles(&self, options: &TrainOptions) -> Result<(Vec<Role>, Option<Task>)> {
        let mut assignments: Vec<(Role, &[String])> =
            vec![(Role::Included, &options.include), (Role::Categorical, &options.categorical)];
        for OrdinalColumn { name, categories } in &options.ordinal {
            let levels = Levels::new(categories.iter().map(|category| category.trim()));
            let levels = levels.map_err(|error| Error::from(error).in_column(name))?;
            assignments.push((Role::Ordinal(levels), std::slice::from_ref(name)));
        }
        assignments.extend([
            (Role::Ignored, &options.ignore[..]),
            (Role::Weight, options.weight.as_slice()),
            (Role::Target, std::slice::from_ref(&options.target)),
            (Role::Target, &options.additional_targets[..]),
        ]);
        let mut roles = vec![Role::Inferred; self.names().len()];
        let mut has_classes = !options.classes.is_empty();
        for (role, names) in assignments {
            for name in names {
                for column in self.find_all(name)? {
                    match (std::mem::replace(&mut roles[column], role.clone()), &role) {
                        (Role::Inferred, _) | (Role::Ignored, Role::Weight) => {}
                        (Role::Included, Role::Categorical | Role::Ordinal(_) | Role::Target) => {}
                        (Role::Categorical, Role::Ordinal(_) | Role::Ignored) => {}
                        (Role::Categorical, Role::Target) => has_classes = true,
                        (earlier, _) if earlier == role => {}
                        (earlier, _) => {
                            let kind = ErrorKind::ConflictingRoles {
                                first: role.get_option_name(),
                                second: earlier.get_option_name(),
                            };
                            return Err(Error::from(kind).in_column(name));
                        }
                    }
                }
            }
        }
        Ok((roles, options.resolve_task(has_classes)?))
    }

    /// The column of each target, in the order of `options`.
    pub(crate) fn find_targets(&self, options: &TrainOptions) -> Result<Vec<usize>> {
        let (mut columns, mut is_target) = (Vec::new(), vec![false; self.names().len()]);
        for name in options.list_targets() {
            let column = self.find(name)?;
            if std::mem::replace(&mut is_target[column], true) {
                let (option, expected) = (OptionName::Target, "given only once");
                return Err(
                    ErrorKind::InvalidOption { option, value: name.into(), expected }.into()
                );
            }
            columns.push(column);
        }
        Ok(columns)
    }
}

impl TrainOptions {
    /// The task, if it is given or if the target `has_classes` by another option.
    pub(crate) fn resolve_task(&self, has_classes: bool) -> Result<Option<Task>> {
        if has_classes && self.task == Some(Task::Regression) {
            return Err(Error::from(ErrorKind::ClassesInRegression).in_column(&self.target));
        }
        Ok(if has_classes { Some(Task::Classification) } else { self.task })
    }
}
