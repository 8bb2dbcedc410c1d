//! The numbers of the fields in `parquet.thrift`, with a module for each structure.

/// `FileMetaData`.
pub mod file {
    pub const SCHEMA: i64 = 2;
    pub const NUM_ROWS: i64 = 3;
    pub const ROW_GROUPS: i64 = 4;
    pub const KEY_VALUE_METADATA: i64 = 5;
    pub const CREATED_BY: i64 = 6;
}

/// `SchemaElement`.
pub mod element {
    pub const TYPE: i64 = 1;
    pub const REPETITION_TYPE: i64 = 3;
    pub const NUM_CHILDREN: i64 = 5;
    pub const CONVERTED_TYPE: i64 = 6;
    pub const LOGICAL_TYPE: i64 = 10;
}

/// `RowGroup`.
pub mod row_group {
    pub const COLUMNS: i64 = 1;
    pub const NUM_ROWS: i64 = 3;
}

/// `ColumnChunk`.
pub mod chunk {
    pub const FILE_OFFSET: i64 = 2;
    pub const META_DATA: i64 = 3;
    pub const OFFSET_INDEX_OFFSET: i64 = 4;
    pub const OFFSET_INDEX_LENGTH: i64 = 5;
    pub const COLUMN_INDEX_OFFSET: i64 = 6;
    pub const COLUMN_INDEX_LENGTH: i64 = 7;
}

/// `ColumnMetaData`.
pub mod meta {
    pub const CODEC: i64 = 4;
    pub const NUM_VALUES: i64 = 5;
    pub const TOTAL_UNCOMPRESSED_SIZE: i64 = 6;
    pub const TOTAL_COMPRESSED_SIZE: i64 = 7;
    pub const DATA_PAGE_OFFSET: i64 = 9;
    pub const INDEX_PAGE_OFFSET: i64 = 10;
    pub const DICTIONARY_PAGE_OFFSET: i64 = 11;
    pub const STATISTICS: i64 = 12;
    pub const BLOOM_FILTER_OFFSET: i64 = 14;
    pub const BLOOM_FILTER_LENGTH: i64 = 15;
}

/// `PageHeader`.
pub mod page {
    pub const TYPE: i64 = 1;
    pub const UNCOMPRESSED_SIZE: i64 = 2;
    pub const COMPRESSED_SIZE: i64 = 3;
    pub const CRC: i64 = 4;
    pub const DATA_V1: i64 = 5;
    pub const DICTIONARY: i64 = 7;
    pub const DATA_V2: i64 = 8;
}

/// `DataPageHeader`.
pub mod data_v1 {
    pub const NUM_VALUES: i64 = 1;
    pub const ENCODING: i64 = 2;
    pub const DEFINITION_LEVEL_ENCODING: i64 = 3;
    pub const REPETITION_LEVEL_ENCODING: i64 = 4;
    pub const STATISTICS: i64 = 5;
}

/// `DictionaryPageHeader`.
pub mod dictionary {
    pub const NUM_VALUES: i64 = 1;
    pub const ENCODING: i64 = 2;
}

/// `DataPageHeaderV2`.
pub mod data_v2 {
    pub const NUM_VALUES: i64 = 1;
    pub const ENCODING: i64 = 4;
    pub const DEFINITION_LEVELS_LENGTH: i64 = 5;
    pub const REPETITION_LEVELS_LENGTH: i64 = 6;
    pub const IS_COMPRESSED: i64 = 7;
    pub const STATISTICS: i64 = 8;
}
