//! Finds the passwords, tokens and keys among a program's arguments.
//!
//! A secret is known by what stands before it. A doubtful value is treated as a secret, since the worst that
//! follows is that the user has to give it again.

mod files;
mod flags;
mod inline;
mod names;
mod shell;

pub use self::files::{files, script_words};
pub use self::names::announces;

use std::ops::Range;

/// What is shown in place of a secret.
pub const MASK: &str = "***";

/// How deeply scripts within scripts are searched.
const MAX_DEPTH: usize = 4;

/// A secret in a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// The index of its word.
    pub word: usize,
    /// Its bytes in that word.
    pub range: Range<usize>,
    /// What the command calls it, such as `api-key` or `PGPASSWORD`.
    pub name: String,
}

/// A secret within one text.
struct Span {
    range: Range<usize>,
    name: String,
}

impl Span {
    fn new(range: Range<usize>, name: &[u8]) -> Self {
        Self { range, name: String::from_utf8_lossy(name).into_owned() }
    }
}

/// Returns the secrets of a command, in order. No two overlap.
pub fn find(words: &[impl AsRef<[u8]>]) -> Vec<Secret> {
    let words: Vec<_> = words.iter().map(AsRef::as_ref).collect();
    in_command(&words, 0)
}

/// Returns the words with [`MASK`] in place of each secret.
pub fn mask(words: &[impl AsRef<[u8]>], secrets: &[Secret]) -> Vec<Vec<u8>> {
    let mut masked: Vec<_> = words.iter().map(|word| word.as_ref().to_vec()).collect();
    for secret in secrets.iter().rev() {
        masked[secret.word].splice(secret.range.clone(), MASK.bytes());
    }
    masked
}

/// Masks a command that was typed as one line, and that no shell will see. Returns `None` if it holds no secret.
pub fn mask_line(line: &str) -> Option<String> {
    let spans = merged(in_words(&shell::split(line.as_bytes(), false), 0));
    if spans.is_empty() {
        return None;
    }
    let mut masked = line.as_bytes().to_vec();
    for span in spans.into_iter().rev() {
        masked.splice(span.range, MASK.bytes());
    }
    Some(String::from_utf8_lossy(&masked).into_owned())
}

fn in_command(words: &[&[u8]], depth: usize) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let mut spans = in_word(&words[..index], word, depth);
        spans.retain(|span| names::may_be_secret(&word[span.range.clone()]));
        for Span { range, name } in merged(spans) {
            secrets.push(Secret { word: index, range, name });
        }
    }
    secrets
}

/// Returns the secrets in one word, given the words before it.
fn in_word(before: &[&[u8]], word: &[u8], depth: usize) -> Vec<Span> {
    if depth < MAX_DEPTH && flags::announce_script(before) {
        return in_script(word, depth + 1);
    }
    // In a program's source, `token=x` names a variable. Only a literal can be a secret.
    if depth < MAX_DEPTH && flags::announce_source(before) {
        return in_literals(word, depth + 1);
    }
    if let Some(span) = flags::value(before, word) {
        return vec![span];
    }
    let mut spans = inline::find(word);
    if depth < MAX_DEPTH {
        spans.extend(in_literals(word, depth + 1));
        if let Some(command) = flags::as_command(word) {
            spans.extend(in_script(&command, depth + 1));
        }
        // It may be a command for another program to run, as after `ssh host`.
        if word.iter().any(u8::is_ascii_whitespace) {
            spans.extend(in_script(word, depth + 1));
        }
    }
    spans
}

fn in_script(script: &[u8], depth: usize) -> Vec<Span> {
    shell::commands(script).iter().flat_map(|command| in_words(command, depth)).collect()
}

/// Returns the secrets in a source's quoted strings. Each string is judged by what it is assigned to, and all
/// together are read as the words of a command, as in `run(['7z', '-pX'])`.
fn in_literals(source: &[u8], depth: usize) -> Vec<Span> {
    let literals = inline::literals(source);
    let mut spans: Vec<_> =
        literals.iter().filter_map(|range| inline::named_literal(source, range)).collect();
    let words: Vec<_> = literals.iter().map(|range| &source[range.clone()]).collect();
    for Secret { word, range, name } in in_command(&words, depth) {
        let start = literals[word].start;
        spans.push(Span { range: start + range.start..start + range.end, name });
    }
    spans
}

/// Returns the secrets of a command by their places in the script that it was split from.
fn in_words(command: &[shell::Word], depth: usize) -> Vec<Span> {
    let texts: Vec<_> = command.iter().map(|word| &word.text[..]).collect();
    let mut spans = Vec::new();
    for Secret { word, range, name } in in_command(&texts, depth) {
        if !command[word].is_expansion(&range) {
            spans.push(Span { range: command[word].place_of(&range), name });
        }
    }
    spans
}

/// Sorts spans, and joins those that overlap or touch.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.range.start);
    let mut merged: Vec<Span> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.range.start <= last.range.end => {
                last.range.end = last.range.end.max(span.range.end);
            }
            _ => merged.push(span),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each line, what is to be masked stands between `«` and `»`.
    #[track_caller]
    fn assert_masks(lines: &str) {
        for line in lines.lines().map(str::trim) {
            let typed = line.replace(['«', '»'], "");
            let kept: Vec<_> = line.split(['«', '»']).step_by(2).collect();
            let masked = mask_line(&typed).unwrap_or(typed);
            assert_eq!(masked, kept.join(MASK));
            assert_eq!(mask_line(&masked).unwrap_or(masked.clone()), masked, "masking again changes nothing");
        }
    }

    #[test]
    fn a_secret_is_known_by_its_flag_or_variable() {
        assert_masks(
            r#"tool --password=«x» --password «y» --token «-abc» --api-key '«a b»' --clientSecret=«é» {}
            tool --passphrase «p» -storepass «s» --db-pass «q» -Ddb.password=«a,b=c» --key «0123456789abcdef»
            env PGPASSWORD='«a b;c»' MYSQL_PWD=«x» AWS_SECRET_ACCESS_KEY=«/k» STRIPE_KEY=«k» DB_PASSWORD_PROD=«p» psql
            docker run --env=GITHUB_TOKEN=«t» -e password=«a;b» image
            env GITLAB_GROUP_TOKEN=«t» ADMINPASS=«p» tool --secret-string «s» --use-password=«p»
            python3 tool.py -c postgres://u:«x»@h
            mysql -h db -p«x» db
            7z x -p«x» {}
            unzip -qP «x» -P«y» {}
            env UNZIP=-P«x» ZIPOPT='-q -P «y»' RAR=-p«z» UNZIPOPT=-qq ZIP=a.zip tool
            openssl enc -pass pass:«x» -passin=pass:«y» -k «z» -passout env:PW
            timeout 5 /usr/bin/redis-cli -a «x» -p 1
            sshpass -p «x» ssh -p 22 host"#,
        );
    }

    #[test]
    fn a_secret_is_found_in_urls_connection_strings_and_headers() {
        assert_masks(
            r#"psql postgres://u:«p@s/s»@h:1/db redis://:«x»@h postgres://u:«a/b#c»@h
            curl 'https://h/a?token=«x»&page=2&key=«k»&X-Amz-Signature=«s»' https://«ghp_0123456789abcdef»@h/r
            psql "host=h password=«a&b» dbname=d" "password='«a b»' host=h" 'Server=h;Pwd=«a b»;Database=d'
            curl -u u:«x» --user=u:«y» -fsu u:«z» -uu:«w» -u «sk_live»: -b '«sid=1; b=2»'
            redis-server --masterauth «x» --proxyauth=«me:y»
            curl -H 'Authorization: «Bearer x»' -H'Cookie: «a=b; c=d»' '--header=X-Api-Key: «k»' -H 'Token: «t»'
            tool --set 'password: «x»'
            tool 'app:«p@s»@tcp(db)/x' --key «Zq9hunter2» --key order_number
            tool '{"user": "u", "password": "«x»"}' "pragma key = '«k»'; select 1""#,
        );
    }

    #[test]
    fn a_lone_user_is_a_token_where_a_name_logs_nobody_in() {
        assert_masks(
            r#"git clone https://«sesame»@h/r HTTP://«a.b-c»@h:8080/a@b git+https://«sesame»@h --url=wss://«t»@h
            tool nats://«sesame»@h redis://«sesame»@h https://«sesame»:x-oauth-basic@h
            python3 -c "get('https://«sesame»@h'); send('https://h','me@h')"
            tool ssh://git@h git+ssh://git@h postgres://alice@h abfss://box@h https://h?to=me@h https://h/@me
            sh -c 'curl https://$TOKEN@h https://$t@h'"#,
        );
    }

    #[test]
    fn a_login_is_known_by_its_flag_in_any_program() {
        assert_masks(
            r#"./fetch --proxy-user u:«x» --proxy-user=u:«y:z» --user u:«x» --src-creds u:«x» --login «key»:
            env https_proxy=u:«x»@h:1 API_USER=u:«x» tool --proxy u:«p@s»@h:1 --proxy http://u:«x»@h
            curl -U u:«x» -sU u:«y» -Uu:«z» -u 1:«2» -E me.pem:«x» -x u:«x»@h -x http://u:«x»@h -x h:1
            tool --login 'password=«x» host=h:1'
            ab -A u:«x» -P u:«y» h
            tool --user=u%«x» --login u%«y» --user %s
            rpcclient -U u%«x» h
            python3 -c "fetch(proxy_user='u:«x»'); run([tool, '--proxy-user', 'u:«y»'])"
            docker run --user 1000:1000 --user=0:0 image --user me --proxy h:1 --login https://h/in
            sh -c 'docker run --user "$(id -u):$(id -g)" image'"#,
        );
    }

    #[test]
    fn a_secret_is_found_inside_a_script() {
        assert_masks(
            r#"sh -c 'PGPASSWORD=«x» psql -f {} | mysql -p«y»; tool --password "«a b»" {}'
            bash -o pipefail -ec "export API_TOKEN='«\$ecret»'; curl -H 'Authorization: «Bearer x»' h"
            sh -c "sh -c 'unzip -P «x» {}'"
            python3 -c "z.setpassword(b'«x»'); r.decrypt('«y»'); get_token('name')"
            python3 -c "get(u, auth=('me', '«x»')); HTTPBasicAuth(user,'«y»'); f.login('me', '«z»'); get('a', 'b')"
            python3 -c "os.environ['DB_PASSWORD']='«x»'; cfg['password'] = '«y»'; os.putenv('API_TOKEN', '«z»')"
            ruby -e "f('password' => '«x»'); d.get('token', 'unset'); row['user'] = 'me'"
            tool '<db><user>me</user><password>«x»</password></db>' '<token>'
            redis-server --user bob on '>«x»' --dir {}
            duckdb -c "CREATE SECRET (TYPE s3, KEY_ID 'id', SECRET '«x»')"
            sqlplus -S app/«x»@db @scripts/read.sql /nolog
            lftp -u me,«x» host
            ssh host 'mysql -p«x» db'
            python3 -c "connect('postgres://u:«x»@h', password='«y»'); run(['7z', '-p«z»'])""#,
        );
    }

    #[test]
    fn what_is_no_secret_is_left_alone() {
        assert_masks(
            r#"tool --password-file pw.txt --password-stdin x --tokenizer=bert --max-tokens 5 --eos-token x
            sort --key=2 --key 1,1n -p x -a y -u a:b
            tool --password {} --token={out} --secret ./s.json --password '$PGPASSWORD' --password --host h
            psql --no-password db --auth none --use-token=true --pass 2 --bypass cache postgres://u@h:1/a@b
            env PWD=/tmp TOKEN_LIMIT=5 PASSWORD_FILE=pw SORT_KEY=id PGPASSWORD= tool
            mysql -p db -P 3306
            curl -u me -b jar.txt -H 'Accept: a/b' 'https://h:1/?keyword=x&pageToken=2'
            sh -c 'PGPASSWORD=$pw psql; t --token "$(cat f)" -H "Authorization: Bearer $t" --password="$1"'
            sh -c 'mysql db; mkdir -pv x; echo "token: bad"'
            python3 -c "token=sys.argv[1]; f(password=os.environ['PW'], key='id')""#,
        );
    }
}
