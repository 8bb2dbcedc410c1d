//! The closed classes of English and Spanish words that the prose rules lean on, without accents.

use std::collections::HashSet;
use std::sync::OnceLock;

pub(super) struct Words {
    list: &'static str,
    set: OnceLock<HashSet<&'static str>>,
}

impl Words {
    const fn new(list: &'static str) -> Self {
        Self { list, set: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.set.get_or_init(|| self.list.split_whitespace().collect()).contains(word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.list.split_whitespace()
    }
}

/// Frequent words that tell the languages apart.
pub(super) static ENGLISH: Words = Words::new(
    "the you your is are was will be of to and with for have now it this that at in on credits balance left they",
);
pub(super) static SPANISH: Words = Words::new(
    "el la los las tu su tus sus es esta de del en y con por para que se te al un una ahora usted creditos saldo \
     tienes tiene queda quedan",
);

/// Words that start a new clause.
pub(super) static CONJUNCTIONS: Words = Words::new(
    ", ( ) — – and but or while whereas although though because since so until unless if when once whether \
     without instead rather y e pero o u mientras aunque porque pues sino si cuando sin",
);

pub(super) static PREPOSITIONS: Words = Words::new(
    "to at in on of by for from with into after before within than as per over under about up down off out \
     a al en de del por para con desde hasta tras entre sobre segun como despues antes",
);

pub(super) static DETERMINERS: Words = Words::new(
    "the these those this that both either each which any your their his her its our my an \
     el la los las estos estas esos esas este ese esa ambos ambas cada tu tus su sus mi mis un una",
);

pub(super) static AUXILIARIES: Words = Words::new(
    "is are was were be been being am will would shall has have had do does did ll re ve remains remain stays stay \
     es son era eran fue fueron sera seran seria serian esta estan estaba estara estaran estaria ha han he has \
     hay habra sido queda quedan quedara quedaran quedo sigue siguen permanece permanecen",
);

/// Pronouns and adverbs, and the nouns that stand for any amount.
pub(super) static FILLERS: Words = Words::new(
    "you it they them he she we i there what now then just only exactly precisely still currently already all \
     more less fewer extra left remaining available overall altogether again afterwards afterward today here new \
     worth valor final current total amount sum figure count number not no \
     usted te le les se lo nos me que ahora ya solo solamente exactamente todavia aun mas menos restantes \
     disponibles exactos justos adicionales nuevo actual cantidad suma cifra hoy asi",
);

/// Nouns that count whatever the text is about.
pub(super) static UNITS: Words = Words::new("unit units point points unidad unidades punto puntos");

/// Verbs of having. What follows them is an amount of what the text is about, whoever has it.
pub(super) static HOLDING: Words = Words::new(
    "leave left keep kept hold held own retain have has tener tiene tienes tendra tendras quedar dejar conservar \
     mantener mantiene mantienes",
);

/// Verbs that state an amount or its change.
pub(super) static AMOUNT_VERBS: Words = Words::new(
    "add amount become became bring brought charge climb come came cost cut decrease deduct drop earn end equal fall \
     fell gain get got give go goes went grow grew hit increase jump lose lost lower make made move owe pay paid \
     raise reach read receive reduce rise rose settle show sit sat spend spent stand stood take total \
     alcanzar ascender asciende aumentar bajar caer cae costar cuesta descender desciende disminuir disminuye \
     ganar gastar llegar marcar mostrar muestra pagar pasar perder pierde pierdes recibir reducir restar subir \
     sumar terminar totalizar",
);

/// Nouns after which a number is an identifier, not an amount.
pub(super) static LABELS: Words = Words::new(
    "option choice step branch outcome day week level chapter room gate ticket case \
     opcion paso rama dia semana nivel capitulo sala puerta caso",
);

/// Words that deny what their clause says, or set it aside.
pub(super) static DENIALS: Words = Words::new(
    "not no never neither nor none nothing cannot without instead rather unless until whether if unlike \
     decline declined declines declining refuse refused refuses reject rejected rejects forgo forgoes forgone skip \
     skipped skips skipping avoid avoids avoided avoiding against unavailable cancelled canceled cancel cancels \
     could might may can \
     nunca jamas ni ningun ninguna ninguno tampoco sin si puede puedes pueden podria podrias podra podras \
     rechaza rechazas rechazado rechazada descarta descartas descartado descartada renuncia renuncias evita evitas \
     cancela cancelas cancelado cancelada",
);

/// Runs of words that set aside the rest of their clause.
pub(super) const CONTRASTS: &[&str] = &["en lugar", "en vez", "a diferencia", "as opposed"];

/// Phrases that contain a negative word but negate nothing.
pub(super) const EMPHASES: &[&str] = &[
    "no doubt",
    "not only",
    "without doubt",
    "without a doubt",
    "sin duda",
    "no solo",
    "can see",
    "can confirm",
    "puedes ver",
    "puede ver",
];

/// Runs of words that make a sentence speak of a branch that was not taken.
pub(super) const COUNTERFACTUALS: &[&str] = &[
    "would have been",
    "would have had",
    "had you",
    "if you had",
    "otherwise",
    "other option",
    "other choice",
    "other branch",
    "the alternative",
    "hubiera",
    "hubieras",
    "hubiese",
    "habria",
    "habrias",
    "de haber",
    "de lo contrario",
    "otra opcion",
    "la alternativa",
];

pub(super) static PAST: Words =
    Words::new("was were from previously formerly before era estaba estabas antes desde de");
