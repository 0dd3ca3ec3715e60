//! CEL selectors, and what each has made of the devices that it was run on.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use cel::common::ast::{EntryExpr, Expr};
use cel::common::traits::{Container, Indexer, Iterable, Sizer};
use cel::common::types::{CelMap, CelMapKey, Type};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, IdedExpr, Value, extensions};
use fixedbitset::FixedBitSet;

use super::functions::{declare, quantity_of, version_of};
use crate::scheduler::{Attribute, DeviceTraits, Meter, Name, Steps};

/// Kubernetes' own limit on a selector's text.
const MAX_BYTES: usize = 10 << 10;
/// It is parsed and evaluated by recursion. A chain of operators nests too, unless they are `&&` or `||`.
const MAX_DEPTH: usize = 64;
/// That takes more stack than a thread has, unless the build is optimised. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 32 << 20;
/// The most that one device may cost: the expression's size, once for each turn of any loop in it.
const MAX_COST: usize = 100_000;
/// The longest list that `lists.range` makes.
const MAX_RANGE: usize = 1000;
const STEPS_PER_COST: usize = 4;
const STEPS_PER_DEVICE: usize = 200;
const STEPS_PER_BYTE: usize = 100;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    for library in [
        extensions::bindings,
        extensions::two_var_comprehensions,
        extensions::strings,
        extensions::sets,
        extensions::network,
    ] {
        env.add_extension(library).expect("the libraries declare different functions");
    }
    env.add_library(extensions::Lists::default().with_max_range_size(MAX_RANGE)).expect("so does this one");
    env.into()
});

static FUNCTIONS: LazyLock<Context<'static, 'static>> = LazyLock::new(|| {
    let mut context = Context::with_env(ENV.clone());
    declare(&mut context).expect("the libraries have none of these functions");
    context
});

#[derive(Debug)]
pub struct DeviceSelector {
    expression: IdedExpr,
    size: usize,
    /// By profile.
    judged: FixedBitSet,
    verdicts: Verdicts,
}

/// What some selectors make of each profile.
#[derive(Clone, Debug, Default)]
pub struct Verdicts {
    pub passed: FixedBitSet,
    /// Those on which a selector could not be evaluated, and one of the errors.
    pub failed: FixedBitSet,
    pub error: Option<String>,
}

impl DeviceSelector {
    pub fn compile(source: &str, meter: &Meter) -> Result<Self, String> {
        if source.len() > MAX_BYTES {
            return Err(format!("it is longer than {} KiB", MAX_BYTES >> 10));
        }
        meter.spend(STEPS_PER_BYTE * source.len());
        let parse = || ENV.parser().max_recursion_depth(MAX_DEPTH as u16).parse(source);
        let expression = stacker::grow(STACK_BYTES, parse).map_err(|errors| {
            errors.errors.first().map_or_else(|| errors.to_string(), |first| first.msg.clone())
        })?;
        let size = size_of(&expression, MAX_DEPTH).ok_or(format!("it nests more than {MAX_DEPTH} deep"))?;
        Ok(Self { expression, size, judged: FixedBitSet::new(), verdicts: Verdicts::default() })
    }

    /// Narrows `so_far` to what this passes too. Returns false if the meter reached `end` first; what is judged stays so.
    pub fn narrow(
        &mut self,
        so_far: &mut Verdicts,
        profiles: &[Arc<DeviceTraits>],
        meter: &Meter,
        end: Steps,
    ) -> bool {
        meter.spend(1 + profiles.len() / 512);
        let new = Vec::from_iter(so_far.passed.difference(&self.judged));
        let is_in_time = |profile: &usize| {
            self.judge(*profile, &profiles[*profile], meter);
            meter.read() < end
        };
        if !new.is_empty() && !stacker::grow(STACK_BYTES, || new.iter().all(is_in_time)) {
            return false;
        }
        for profile in Vec::from_iter(so_far.passed.intersection(&self.verdicts.failed)) {
            so_far.failed.grow_and_insert(profile);
            so_far.error = so_far.error.take().or_else(|| self.verdicts.error.clone());
        }
        so_far.passed.intersect_with(&self.verdicts.passed);
        true
    }

    fn judge(&mut self, profile: usize, device: &DeviceTraits, meter: &Meter) {
        self.judged.grow_and_insert(profile);
        match self.evaluate(device, meter) {
            Ok(true) => self.verdicts.passed.grow_and_insert(profile),
            Ok(false) => {}
            Err(error) => {
                self.verdicts.failed.grow_and_insert(profile);
                self.verdicts.error.get_or_insert(error);
            }
        }
    }

    fn evaluate(&self, device: &DeviceTraits, meter: &Meter) -> Result<bool, String> {
        let cost = AtomicUsize::new(self.size);
        let is_too_costly = || cost.fetch_add(self.size, Ordering::Relaxed) > MAX_COST;
        let result = variable(device).and_then(|device| {
            let mut scope = FUNCTIONS.new_inner_scope();
            scope.add_variable_as_val("device", device);
            scope.set_interrupt(&is_too_costly);
            Value::resolve(&self.expression, &scope)
        });
        let cost = cost.load(Ordering::Relaxed);
        meter.spend(STEPS_PER_DEVICE + STEPS_PER_COST * cost);
        match result {
            Ok(Value::Bool(passes)) => Ok(passes),
            Ok(_) => Err("its result is not true or false".into()),
            Err(_) if cost > MAX_COST => Err("it costs too much to evaluate".into()),
            Err(error) => Err(error.to_string()),
        }
    }
}

/// How many parts the expression has. `None` if it nests deeper than `depth`.
fn size_of(expression: &IdedExpr, depth: usize) -> Option<usize> {
    let parts: Vec<&IdedExpr> = match &expression.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(own) => {
            vec![&own.iter_range, &own.accu_init, &own.loop_cond, &own.loop_step, &own.result]
        }
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Map(map) => map.entries.iter().flat_map(|entry| parts_of_entry(&entry.expr)).collect(),
        Expr::Struct(own) => own.entries.iter().flat_map(|entry| parts_of_entry(&entry.expr)).collect(),
        _ => Vec::new(),
    };
    let depth = depth.checked_sub(1)?;
    parts.into_iter().try_fold(1, |sum, part| Some(sum + size_of(part, depth)?))
}

fn parts_of_entry(entry: &EntryExpr) -> Vec<&IdedExpr> {
    match entry {
        EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
        EntryExpr::StructField(field) => vec![&field.value],
    }
}

/// What a selector knows as `device`.
fn variable(device: &DeviceTraits) -> Result<Box<dyn Val>, ExecutionError> {
    let attributes = device.attributes.iter().map(|(name, value)| {
        let value = match value {
            Attribute::Int(number) => Value::Int(*number),
            Attribute::Bool(flag) => Value::Bool(*flag),
            Attribute::Text(text) => (**text).into(),
            Attribute::Version(text) => version_of(text)?,
        };
        Ok((name, value))
    });
    let capacities = device.capacities.iter().map(|(name, capacity)| {
        Ok((name, quantity_of(i128::try_from(capacity.total).unwrap_or(i128::MAX).saturating_mul(1_000_000))))
    });
    Ok(Box::new(map([
        ("driver", Value::from(&*device.driver).try_into()?),
        ("allowMultipleAllocations", Value::Bool(device.is_shareable).try_into()?),
        ("attributes", ByDomain::of(&device.driver, attributes)?),
        ("capacity", ByDomain::of(&device.driver, capacities)?),
    ])))
}

fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Box<dyn Val>)>) -> CelMap<'static> {
    let mut all = CelMap::default().into_inner();
    all.extend(entries.into_iter().map(|(key, value)| (CelMapKey::from(key.to_owned()), value)));
    all.into()
}

/// A device's attributes or capacities, by domain. A domain that it has nothing in is empty, and no error.
#[derive(Clone, Debug)]
struct ByDomain(CelMap<'static>);

impl ByDomain {
    /// A name with no domain is in the driver's.
    fn of<'n>(
        driver: &'n str,
        values: impl Iterator<Item = Result<(&'n Name, Value), ExecutionError>>,
    ) -> Result<Box<dyn Val>, ExecutionError> {
        let mut domains = BTreeMap::<&str, Vec<(&str, Box<dyn Val>)>>::new();
        for entry in values {
            let (name, value) = entry?;
            let (domain, name) = name.split_once('/').unwrap_or((driver, name));
            domains.entry(domain).or_default().push((name, value.try_into()?));
        }
        Ok(Box::new(Self(map(domains
            .into_iter()
            .map(|(domain, own)| (domain, Box::new(map(own)) as Box<dyn Val>))))))
    }
}

impl Indexer for ByDomain {
    fn get<'b, 'v>(&'b self, domain: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError> {
        let found = Indexer::get(&self.0, domain).map(CowVal::into_owned);
        Ok(CowVal::Owned(found.unwrap_or_else(|_| Box::new(CelMap::default()))))
    }

    fn steal<'v>(self: Box<Self>, domain: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError> {
        self.get(domain).map(CowVal::into_owned)
    }
}

impl Val for ByDomain {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        CelMap::cel_type()
    }

    fn as_container(&self) -> Option<&dyn Container> {
        self.0.as_container()
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn into_indexer<'v>(self: Box<Self>) -> Option<Box<dyn Indexer + 'v>>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)>
    where
        Self: 'v,
    {
        self.0.as_iterable()
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        self.0.as_sizer()
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scheduler::{DeviceCapacity, ShareSizes};

    fn judge(source: &str) -> Result<bool, String> {
        let attributes = [
            ("gpu.example.com/model", Attribute::Text("a100".into())),
            ("gpu.example.com/driver", Attribute::Version("550.1.2".into())),
            ("pci.example.com/root", Attribute::Int(3)),
        ];
        let memory = DeviceCapacity { total: (80 << 30) * 1000, default: 0, sizes: ShareSizes::Any };
        let device = DeviceTraits {
            driver: "gpu.example.com".into(),
            attributes: attributes.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            capacities: [("memory".into(), memory)].into(),
            is_shareable: false,
        };
        let source = source.replace("OWN", "device.attributes['gpu.example.com']");
        let source = source.replace("MEMORY", "device.capacity['gpu.example.com'].memory");
        let (meter, mut verdicts) =
            (Meter::default(), Verdicts { passed: [0].into_iter().collect(), ..Verdicts::default() });
        DeviceSelector::compile(&source, &meter)?.narrow(&mut verdicts, &[device.into()], &meter, Steps::MAX);
        verdicts.error.map_or(Ok(verdicts.passed.contains(0)), Err)
    }

    #[test]
    fn a_selector_has_the_language_that_kubernetes_gives_it() {
        for source in [
            "device.driver == 'gpu.example.com' && !device.allowMultipleAllocations",
            "OWN.model.upperAscii().startsWith('A') && OWN.model.matches('^a[0-9]+$') && OWN.model.find('[0-9]+') == '100'",
            "device.attributes['pci.example.com'].root in [1, 3]",
            "cel.bind(own, OWN, own.model == 'a100' && has(own.driver) && !has(own.absent))",
            "!('model' in device.attributes['absent.example.com']) && !has(device.capacity['absent.example.com'].memory)",
            "'pci.example.com' in device.attributes && !('absent.example.com' in device.attributes)",
            "OWN.?absent.orValue('none') == 'none' && OWN.?model.hasValue()",
            "device.attributes.exists(domain, domain.endsWith('.com')) && size(device.attributes) == 2",
            "device.attributes.all(domain, values, size(values) > 0) && OWN.exists(name, value, name == 'model')",
            "MEMORY == quantity('80Gi') && MEMORY.compareTo(quantity('81Gi')) < 0 && MEMORY.isGreaterThan(quantity('80G'))",
            "MEMORY.sub(quantity('79Gi')).add(1).asInteger() == 1073741825 && !quantity('-500m').isInteger()",
            "OWN.driver.isLessThan(semver('550.10.0')) && OWN.driver.major() == 550 && OWN.driver == semver('550.1.2+x')",
            "semver('v1.02', true) == semver('1.2.0') && !isSemver('v1.2') && isQuantity('1k')",
        ] {
            assert_eq!(judge(source), Ok(true), "{source}");
        }
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        let nestings = [
            ("(", "true", ")"),
            ("[", "true", "][0]"),
            ("dyn(", "true", ")"),
            ("{1:", "true", "}[1]"),
            ("false?false:", "true", ""),
            ("", "0<0", "+1"),
            ("", "'a'=='a'", ".trim()"),
            ("", "[]==[]", ".map(a,a)"),
            ("[1].all(a,", "true", ")"),
            ("!(!", "true", ")"),
        ];
        for (before, middle, after) in nestings {
            let nested =
                |depth: usize| judge(&format!("{}{middle}{}", before.repeat(depth), after.repeat(depth)));
            let deepest = (1..2 * MAX_DEPTH).take_while(|depth| nested(*depth) == Ok(true)).count();
            assert!((5..=MAX_DEPTH + 1).contains(&deepest), "{before}{middle}{after}: {deepest}");
            let error = nested((MAX_BYTES - 100) / (before.len() + after.len())).unwrap_err();
            assert!(error.contains("ecursion") || error.contains("deep"), "{before}{middle}{after}: {error}");
        }
    }

    #[test]
    fn a_selector_that_cannot_be_used_says_why() {
        let loops = "lists.range(999).all(a, lists.range(999).all(b, a + b >= 0))";

        for (source, error) in [
            ("OWN.model ==", "Syntax error"),
            ("OWN.absent == 1", "absent"),
            ("OWN.model", "not true or false"),
            ("MEMORY.isLessThan(5)", "not a quantity"),
            ("url('x') == 1", "url"),
            (loops, "costs too much"),
            (&" ".repeat(20_000), "longer than"),
        ] {
            let found = judge(source).unwrap_err();
            assert!(found.contains(error), "{}: {found}", &source[..source.len().min(80)]);
        }
    }
}
