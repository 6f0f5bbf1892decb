"""Splink, set up by hand for each table: python -m benchmarks._splink SET THRESHOLDS OUTPUT FILE [SECOND]

For one file it writes each row's cluster at each threshold, and for two each left row's best match.
"""

import logging
import sys

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def _exact(column):
    return compare.ExactMatch(column).configure(term_frequency_adjustments=True)


def _edits(column, *most):
    return compare.DamerauLevenshteinAtThresholds(column, list(most))


# For each: the SQL that cleans a row, the comparisons, the blocking rules, and those for training.
# The first blocking rule also estimates how common matches are.
SETUPS = {
    "people": (
        "first_name, lower(last_name) as last_name, city, email, regexp_replace(phone, '\\D', '', 'g') as phone, "
        "postcode, try_strptime(born, ['%Y-%m-%d', '%d/%m/%Y'])::date::varchar as born",
        [
            _edits("first_name", 1).configure(term_frequency_adjustments=True),
            _edits("last_name", 1).configure(term_frequency_adjustments=True),
            compare.ExactMatch("born"),
            compare.ExactMatch("postcode"),
            compare.LevenshteinAtThresholds("phone", [2]),
            compare.LevenshteinAtThresholds("email", [2]),
        ],
        [("email",), ("first_name", "last_name"), ("last_name", "born"), ("first_name", "born"), ("phone",)],
        [("email",), ("first_name", "last_name", "born")],
    ),
    "febrl3": (
        "* exclude (id)",
        [
            compare.NameComparison("given_name"),
            compare.NameComparison("surname"),
            _edits("date_of_birth", 1),
            _edits("soc_sec_id", 1, 2),
            _exact("street_number"),
            _edits("postcode", 1),
            _edits("address_1", 2),
        ],
        [("soc_sec_id",), ("given_name",), ("surname",), ("date_of_birth",), ("postcode",)],
        [("soc_sec_id",), ("date_of_birth",)],
    ),
    "splink-historical-50k": (
        "* exclude (id)",
        [
            compare.ForenameSurnameComparison(
                "first_name", "surname", forename_surname_concat_col_name="first_and_surname"
            ),
            compare.DateOfBirthComparison("dob", input_is_string=True),
            compare.PostcodeComparison("postcode_fake"),
            _exact("birth_place"),
            _exact("occupation"),
        ],
        [
            ("substr(first_name, 1, 3)", "substr(surname, 1, 4)"),
            ("surname", "dob"),
            ("first_name", "dob"),
            ("postcode_fake", "first_name"),
            ("postcode_fake", "surname"),
            ("dob", "birth_place"),
            ("substr(postcode_fake, 1, 3)", "dob"),
            ("substr(postcode_fake, 1, 3)", "first_name"),
            ("substr(postcode_fake, 1, 3)", "surname"),
            ("substr(first_name, 1, 2)", "substr(surname, 1, 2)", "substr(dob, 1, 4)"),
        ],
        [("first_name", "surname"), ("dob",)],
    ),
}


def link(name, thresholds, output, *files):
    cleaning, comparisons, blocking, training = SETUPS[name]
    connection = duckdb.connect()
    for side, file in enumerate(files):
        rows = f"select row_number() over () - 1 as unique_id, {cleaning} from read_csv('{file}', all_varchar = true)"
        connection.sql(f"create table side{side} as {rows}")
    backend = DuckDBAPI(connection)
    settings = SettingsCreator(
        link_type="link_only" if files[1:] else "dedupe_only",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[block_on(*rule) for rule in blocking],
        retain_matching_columns=False,
    )
    sides = [backend.register(f"side{side}", dataset_display_name=f"side{side}") for side in range(len(files))]
    linker = Linker(sides, settings, log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match(
        [block_on(*rule) for rule in blocking[:1]], recall=0.7
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    for rule in training:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*rule), True)
    for threshold in map(float, thresholds.split(",")):
        pairs = linker.inference.predict(threshold_match_probability=threshold)
        if files[1:]:
            best = "unique_id_l as left_row, arg_max(unique_id_r, match_weight) as right_row"
            rows = pairs.as_duckdbpyrelation().aggregate(best, "unique_id_l")
        else:
            clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold)
            rows = clusters.as_duckdbpyrelation()
        rows.write_csv(f"{output}-{threshold}.csv")


if __name__ == "__main__":
    link(*sys.argv[1:])
