# Small files made by each format's own tools. A name ends with the format that its map must report.
seq 1 400 > rows
seq 7 7 900 > other
seq 1 60000 > many
mkdir folder
long=folder/$(printf 'n%.0s' $(seq 120))
cp other "$long"
ln -s rows link

{ gzip -c rows; gzip -nc other; } > members.gzip
bgzip -c many > blocks.bgzf

{ zstd -qc rows; printf 'P*M\030\003\0\0\0abc'; zstd -qc --no-check < other; } > frames.zstd
seq 1 40000 | sed 's/.*/the same row/' | zstd -qc > blocks.zstd
gzip -nc rows | zstd -qc --no-check > raw.zstd

{ xz -c --block-size=600 rows; printf '\0\0\0\0'; xz -c -C sha256 other; xz -c -C none < /dev/null; } > streams.xz
xz -c -T2 -C crc32 --block-size=500 --delta --lzma2 rows > blocks.xz

{ lz4 -qc -BX --content-size rows; lz4 -qc --no-frame-crc other; lz4 -qlc other; } > frames.lz4
lz4 -qc -B4 many > blocks.lz4

{ bzip2 -c rows; bzip2 -c other; bzip2 -c < /dev/null; } > streams.bzip2
bzip2 -1c many > blocks.bzip2

for form in gnu pax; do tar --format=$form -b 1 -cf $form.tar rows folder link; done
for form in ustar v7; do tar --format=$form -cf $form.tar rows other link; done
for hole in 1 2 3 4 5 6; do printf x | dd of=holes bs=65536 seek=$hole status=none; done
tar --format=gnu --sparse -cf sparse.tar holes other

zip -qr plain.zip rows folder
zip -q0 plain.zip other
echo 'a comment' | zip -qz plain.zip
zip -q - rows other | cat > streamed.zip
zip -q -fz wide.zip rows other
zip -q -P secret encrypted.zip rows
cat other plain.zip > prefixed.zip
mkdir word xl ppt
tee word/document.xml xl/workbook.xml < rows > ppt/presentation.xml
zip -qr letter.docx word
zip -qr sheet.xlsx xl
zip -qr slides.pptx ppt
printf application/vnd.oasis.opendocument.text > mimetype
zip -qX0 letter.odt mimetype other

sox -R -n -r 8000 -c 2 -b 24 tone.wav synth 0.01 sine 440

sqlite3 bank.sqlite "
  pragma page_size = 512; pragma auto_vacuum = incremental; pragma secure_delete = off;
  create table account(id integer primary key, owner text, memo text);
  create index by_owner on account(owner);
  insert into account select value, 'owner-' || value, printf('%.*c', value * 7 % 40, 'm') from generate_series(1, 90);
  insert into account values (100, 'long', printf('%.*c', 1500, 'L')), (101, 'gone', printf('%.*c', 2000, 'G'));
  delete from account where id % 7 = 3;
  update account set memo = substr(memo, 3) where id % 5 = 1;"

python3 "$HERE/samples.py"
qpdf --object-streams=generate pages.pdf packed.pdf
qpdf --linearize pages.pdf linear.pdf
qpdf --qdf pages.pdf readable.pdf

python3 "$HERE/data_samples.py"
sox -R -n -r 11025 -b 16 -C 0 tone.flac synth 0.3 sine 440
tiffcp -r 4 plain.tiff plain.tiff pages.tiff
tiffcp -8 -B -c zip -t -w 16 -l 16 plain.tiff tiles.tiff

awk 'BEGIN { OFS = "\t"; for (n = 1; n <= 30; n++) print "read" n, 4, "*", 0, 0, "*", "*", 0, 0, "ACGTTGCA", "IIIIHHHH" }' > reads
for version in 2.1 3.0 3.1; do
  samtools view -O cram,version=$version,seqs_per_slice=10 -o "v$(echo $version | tr -d .).cram" reads
done

sqlite3 log "pragma page_size = 512; pragma journal_mode = wal; create table t(x)" \
  "insert into t values (1)" "insert into t values (zeroblob(600))" "insert into t values (3)" \
  ".shell cp log-wal log.sqlite-wal" > /dev/null

lz4 -qc -BX --no-frame-crc rows > summed.lz4
pzstd -qc rows > sized; pzstd -qc other | cat sized - > sized.zstd
tar --format=pax --sparse -cf holes.tar holes
