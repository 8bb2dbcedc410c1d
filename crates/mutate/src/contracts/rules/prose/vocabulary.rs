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
     fell gain get got give go goes gone went grow grew hit increase jump lose lost lower make made move owe pay paid \
     raise reach read receive reduce rise rose set settle show sit sat spend spent stay stand stood take total \
     alcanzar ascender asciende aumentar bajar caer cae costar cuesta descender desciende disminuir disminuye \
     ganar gastar llegar marcar mostrar muestra pagar pasar perder pierde pierdes recibir reducir restar subir \
     sumar terminar totalizar",
);

/// Nouns after which a number is an identifier, not an amount.
pub(super) static LABELS: Words = Words::new(
    "option choice step branch outcome day week level chapter room gate ticket case order invoice reference ref id code \
     flight version extension ending pedido factura referencia codigo vuelo \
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
    "like to confirm",
    "want to confirm",
    "podemos confirmar",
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

/// Words that put a status in the past.
pub(super) static PAST: Words =
    Words::new("was were from previously formerly before era estaba estabas estuvo antes desde de");

/// Runs of words that make the rest of a sentence depend on something.
pub(super) const CONDITIONS: &[&str] = &[
    "if",
    "unless",
    "provided that",
    "as long as",
    "in case",
    "should you",
    "whenever",
    "in the event",
    "si",
    "a menos que",
    "salvo que",
    "siempre que",
    "en caso de",
];

/// Spanish verbs that say what would be.
pub(super) static SPANISH_CONDITIONALS: Words =
    Words::new("tendria tendrias seria serian pagaria pagarias costaria quedaria estaria subiria bajaria");

/// Runs of words that open a clause about what has yet to happen.
pub(super) const TIME_CLAUSES: &[&str] = &[
    "once",
    "when",
    "until",
    "as soon as",
    "before it",
    "before your",
    "before the",
    "before you",
    "after it",
    "after you",
    "cuando",
    "una vez",
    "en cuanto",
    "hasta que",
    "antes de",
    "tan pronto",
];

/// "If you choose this" introduces the very branch that a text describes.
pub(super) static CHOOSING: Words =
    Words::new("choose chose pick select opt eliges elige elegir escoges escoge optas opta seleccionas");

/// Words after which a clause says what can, must or is wished to be.
pub(super) static MODALS: Words = Words::new(
    "can could may might must should cannot need needs require requires required want wants wish like able eligible \
     try expected scheduled estimated hope \
     puede puedes pueden podemos podria podrias podra podras necesita necesitas necesitan requiere requieren quiere \
     quieres quiero desea deseas deberia posible previsto prevista esperamos faltan",
);

/// Words that open an instruction or an offer.
pub(super) static INSTRUCTIONS: Words = Words::new(
    "please add book bring buy call check click collect contact earn enter get invite join keep make open order press \
     reach redeem refer renew reply return save select send sign spend subscribe tap text try unlock upgrade use visit to \
     abra abre acumula acumule agrega agregue anada anade canjea canjee compra compre consiga consigue gana gane \
     gaste haga haz introduce introduzca invita invite llama llame pulsa pulse recomienda recomiende renueva renueve \
     reserve responda responde traiga usa utiliza utilice para",
);

/// "Please note that" only introduces a statement.
pub(super) const REMINDERS: &[&str] =
    &["note", "in mind", "be aware", "be advised", "to confirm", "to summarize", "to recap"];

/// Runs of words that make a sentence a rule or a timetable.
pub(super) const GENERALITIES: &[&str] = &[
    "usually",
    "normally",
    "typically",
    "generally",
    "always",
    "often",
    "on average",
    "at any time",
    "anytime",
    "customers",
    "members who",
    "anyone",
    "for example",
    "weekdays",
    "weekends",
    "holidays",
    "mondays",
    "tuesdays",
    "wednesdays",
    "thursdays",
    "fridays",
    "saturdays",
    "sundays",
    "monday to",
    "monday through",
    "24 hours a",
    "normalmente",
    "generalmente",
    "habitualmente",
    "suele",
    "suelen",
    "siempre",
    "en cualquier momento",
    "los clientes",
    "por ejemplo",
    "fines de semana",
    "festivos",
    "los lunes",
    "los martes",
    "los miercoles",
    "los jueves",
    "los viernes",
    "sabados",
    "domingos",
    "lunes a",
];

/// Verbs of a price list. They speak of the reader's case only if the sentence has the reader in it.
pub(super) static CATALOGUE: Words = Words::new(
    "allows allow costs includes include offers supports starts takes comes admite admiten cuesta cuestan incluye incluyen \
     ofrece ofrecen permite permiten",
);

/// Words that bring the reader, or the present case, into a sentence.
pub(super) static READER: Words = Words::new("you your yours now usted su sus tu tus te le ahora");

/// Runs of words that place a clause on another occasion, or make it about another thing of the kind.
pub(super) const OTHER_TIMES: &[&str] = &[
    "last year",
    "last month",
    "last time",
    "your last",
    "previous",
    "your earlier",
    "an earlier",
    "the earlier",
    "your old",
    "your other",
    "another order",
    "next year",
    "ano pasado",
    "mes pasado",
    "anterior",
    "anteriores",
    "ultima vez",
    "su otro",
    "su otra",
    "tu otro",
    "tu otra",
    "proximo ano",
];

/// Words that make a number a bound, and no value.
pub(super) static LIMITS: Words = Words::new(
    "maximum minimum max limit limited cap capped threshold allowance maximo maxima minimo minima limite tope",
);

pub(super) static TIME_UNITS: Words = Words::new(
    "minute minutes hour hours day days night nights week weeks month months year years \
     minuto minutos hora horas dia dias noche noches semana semanas mes meses ano anos",
);

/// Words after which a number with a unit of time is a duration.
pub(super) static BEFORE_DURATIONS: Words =
    Words::new("within in after next takes take every en cada proximos tarda");

/// Runs of words that make the duration before them a date.
pub(super) const AFTER_DATES: &[&str] =
    &["ago", "later", "earlier", "in advance", "before", "after", "antes", "despues", "de antelacion"];

pub(super) static CURRENCIES: Words = Words::new(
    "$ € £ ¥ ₹ usd eur gbp mxn cad aud chf ars cop clp dollar dollars euro euros pound pounds dolar dolares peso pesos libras",
);

/// A field in the plural counts things, unless it has one of these in its name.
pub(super) static MONEY: Words = Words::new(
    "charges costs credits dollars dues earnings euros fees fines funds payments refunds savings taxes wages",
);

/// Verbs that say by how much a value went up.
pub(super) static RISING: Words =
    Words::new("add added earn gain increase anadir anaden agregar ganar aumentar incrementar");
/// Verbs that say by how much a value went down.
pub(super) static FALLING: Words = Words::new(
    "deduct remove subtract lose lost reduce decrease descontar descontado restar quitar eliminar perder pierde pierdes reducir",
);

/// Verbs whose "to" leads to the value after.
pub(super) static MOVING: Words = Words::new(
    "bring brought change climb come cut decrease drop extend fall fell go goes gone went grow grew increase jump lower move \
     raise reduce rise rose update upgrade ampliar ascender asciende aumentar bajar cambiar pasar reducir subir",
);

/// Verbs by which a total is what the reader is charged.
pub(super) static BILLING: Words =
    Words::new("bill charge come owe pay paid cobrar pagar debe debes facturar");

/// What is sent, opened or returned in the course of any case.
pub(super) static MESSAGES: Words = Words::new(
    "call email message link form letter reply response receipt confirmation \
     llamada correo mensaje enlace formulario carta respuesta recibo confirmacion",
);

/// Words that make an amount a sum, and no change.
pub(super) static TOTALS: Words =
    Words::new("total altogether overall far date lifetime hasta acumulado acumulados");

/// Words that make an amount a difference.
pub(super) static COMPARATIVES: Words = Words::new(
    "more fewer less extra additional new bonus lower higher richer cheaper mas menos adicional adicionales nuevo nuevos \
     nueva nuevas",
);

/// Verbs that give a value in the present.
pub(super) static PRESENT: Words = Words::new(
    "is are have has owe stands includes remains es son tiene tienes debe debes queda quedan incluye dispone dispones",
);
/// Words that stress the present.
pub(super) static NOW: Words = Words::new("now remaining left ahora restante restantes");
/// Words that put an amount in the past.
pub(super) static PAST_TENSE: Words = Words::new(
    "was were had before originally initially original initial starting era eran tenia tenias antes inicial",
);

/// Things that are open, closed or delayed whatever the state of a case is.
pub(super) static BYSTANDERS: Words = Words::new(
    "our office offices store stores shop shops branch branches line lines desk warehouse center centre door doors road \
     roads pool restaurant kitchen website chat window \
     nuestro nuestra nuestros nuestras oficina oficinas tienda tiendas sucursal sucursales linea lineas almacen centro \
     mostrador puerta puertas carretera piscina restaurante cocina plazo",
);

/// What a status is usually the status of.
pub(super) static CASES: Words = Words::new(
    "account appeal application appointment bill booking car card case change charge claim complaint contract delivery \
     dispute document enrollment enrolment file flight incident inquiry invoice issue item job loan matter membership \
     order package parcel payment permit plan policy prescription problem purchase quote refund registration rental \
     repair report request reservation return service shipment state status subscription task ticket transaction \
     transfer trip vehicle \
     asunto billete caso cita coche compra consulta contrato cuenta devolucion envio estado expediente factura incidencia \
     inscripcion matricula pago paquete pedido peticion poliza prestamo problema queja receta reclamacion reembolso \
     reparacion reserva servicio siniestro solicitud suscripcion tarjeta tramite transferencia vehiculo vuelo",
);

/// Words by which a clause speaks of a status as such.
pub(super) static STATUS_WORDS: Words = Words::new("status state marked estado marcado marcada");
