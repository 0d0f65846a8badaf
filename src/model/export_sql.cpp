#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_map>

#include "base/error.hpp"
#include "base/names.hpp"
#include "model/formula.hpp"
#include "model/model.hpp"
#include "model/new_roles.hpp"
#include "model/outcomes.hpp"
#include "model/sql_dialect.hpp"
#include "riata/export.hpp"
#include "table/cells.hpp"

namespace riata {
namespace {

using Kind = Column::Kind;
using Names = std::vector<std::string>;

constexpr std::size_t terms_per_sum = 100;  // SQLite refuses an expression that is more than 1000 deep.
constexpr Index most_short_cuts = 400;      // Each is a column of a step, and PostgreSQL allows 1664.
constexpr double milliseconds_per_day = 864e5;

/// SQL has no variables, so a value that is used twice is a column of a step, and each step selects from the last.
class Steps {
 public:
  /// Names an expression of the table's columns, or else of the `inputs`, which are earlier names.
  /// An expression that comes again keeps its name.
  std::string let(std::string_view stem, std::string_view expression, const Names& inputs = {}) {
    std::string& name = names_[std::string(expression)];
    if (!name.empty()) return name;
    std::size_t step = 0;
    for (const std::string& input : inputs) step = std::max(step, lives_.at(input).first + 1);
    for (const std::string& input : inputs) carry(input, step - 1);
    steps_.resize(std::max(steps_.size(), step + 1));
    name = fmt::format("{}{}", stem, lives_.size() + 1);
    steps_[step].columns.push_back(fmt::format("{} AS {}", expression, name));
    lives_[name] = {.first = step, .last = step};
    return name;
  }

  /// The same for an expression that is used so often that it must be worked out only once.
  std::string let_once(std::string_view stem, std::string_view expression, const Names& inputs) {
    std::string name = let(stem, expression, inputs);
    steps_[lives_.at(name).first].fenced = true;
    return name;
  }

  std::string query(const Names& outputs, const Names& inputs, std::string from, std::string_view fence) {
    for (const std::string& input : inputs) carry(input, steps_.size() - 1);
    std::string text;
    for (const auto& [step, own] : std::views::enumerate(steps_)) {
      text += fmt::format("{} riata_step{} AS (SELECT\n  {}\n  FROM {}{})", step == 0 ? "WITH" : ",\n", step + 1,
                          fmt::join(own.columns, ",\n  "), from, own.fenced ? fence : "");
      from = fmt::format("riata_step{}", step + 1);
    }
    return fmt::format("{}\nSELECT {}\nFROM {};\n", text, fmt::join(outputs, ", "), from);
  }

 private:
  struct Step {
    Names columns;
    bool fenced = false;
  };

  struct Life {
    std::size_t first = 0;
    std::size_t last = 0;
  };

  void carry(const std::string& name, std::size_t step) {
    for (Life& life = lives_.at(name); life.last < step;) steps_[++life.last].columns.push_back(name);
  }

  std::vector<Step> steps_;
  std::unordered_map<std::string, std::string> names_;  ///< By expression.
  std::unordered_map<std::string, Life> lives_;
};

std::string sum_of(std::span<const std::string> terms) {
  if (terms.size() <= terms_per_sum) return fmt::format("{}", fmt::join(terms, "\n    + "));
  const std::size_t half = terms.size() / 2;
  return fmt::format("({})\n    + ({})", sum_of(terms.first(half)), sum_of(terms.subspan(half)));
}

/// A WHEN clause for each effect, which tests whether the value is one of the literals that have it.
std::string cases_of(const std::string& value, const std::map<double, Names>& literals_by_effect) {
  std::string cases;
  for (const auto& [effect, literals] : literals_by_effect) {
    cases += fmt::format("\n    WHEN {} IN ({}) THEN {}", value, fmt::join(literals, ", "), SqlWriter::number(effect));
  }
  return cases;
}

/// Some databases stop the query where EXP leaves the range of a double.
std::string exponential(const std::string& x) {
  return fmt::format("CASE WHEN {0} < -708 THEN 0 WHEN {0} < 709 THEN EXP({0}) END", x);
}

class QueryWriter {
 public:
  QueryWriter(const Model& model, const SqlOptions& options)
      : model_(model),
        options_(options),
        formula_(model),
        sql_(options.dialect),
        short_cuts_(std::ranges::count(formula_.columns, true, &ModelColumn::needed) <= most_short_cuts) {
    if (!model.conventions.usual_missing) missing_ = {"'NaN'", "'nan'"};  // The text of a stored NaN.
    for (const std::string& spelling : formula_.missing) missing_.push_back(sql_.string(spelling));
  }

  std::string query(std::string_view table) {
    const Names names = Outcomes(model_, {.kind = options_.kind}).names();
    check_keys(options_.keys, names);
    Names outputs;
    Names inputs;
    for (const std::string& key : options_.keys) {
      inputs.push_back(steps_.let("key", column(key)));
      outputs.push_back(fmt::format("{} AS {}", inputs.back(), sql_.identifier(key)));
    }
    const Roles roles = with_offsets(model_, {.offset = options_.offset, .exposure = options_.exposure});
    if (!roles.offset.empty()) offset_ = required_number(roles.offset);
    if (!roles.exposure.empty()) exposure_ = required_number(roles.exposure);
    Names etas;
    for (const Formula::Sum& sum : formula_.sums) etas.push_back(linear_predictor(sum));
    inputs.append_range(etas);
    Names values = etas;
    if (options_.kind != PredictionKind::link)
      values = etas.size() > 1 ? from_softmax(etas, inputs) : Names{from_link(etas.front(), inputs)};
    for (const auto& [value, name] : std::views::zip(values, names))
      outputs.push_back(fmt::format("{} AS {}", value, sql_.identifier(name)));
    return "-- A linear model, exported by riata. A cell that cannot be read makes its row's prediction NULL.\n" +
           steps_.query(outputs, inputs, table_named(table) + " AS t", sql_.fence());
  }

 private:
  /// Of the type that the target had.
  [[nodiscard]] std::string label(Index position) const {
    const Input& classes = model_.encoding->classes;
    if (!classes.categorical()) return std::to_string(position);
    const std::string& text = classes.levels[position];
    const bool bare = (classes.kind == Kind::number || classes.kind == Kind::boolean) && parse_cell(text, classes.kind);
    return bare ? text : sql_.string(text);
  }

  /// The mean or the class. Here and below, the names that the result uses are added to `inputs`.
  std::string from_link(const std::string& eta, Names& inputs) const {
    if (options_.kind == PredictionKind::label)
      return fmt::format("CASE WHEN {0} > 0 THEN {1} WHEN {0} <= 0 THEN {2} END", eta, label(1), label(0));
    if (link_of(model_) == Link::identity) return eta;
    if (link_of(model_) == Link::logit)
      return fmt::format("CASE WHEN {0} < -708 THEN 0 WHEN {0} > 708 THEN 1 ELSE 1 / (1 + EXP(-{0})) END", eta);
    if (exposure_.empty()) return exponential(eta);
    return fmt::format("CASE WHEN {} = 0 THEN 0 ELSE {} END", inputs.emplace_back(exposure_), exponential(eta));
  }

  /// The probabilities or the class. The greatest η is taken from all, so that no exponential overflows.
  Names from_softmax(const Names& etas, Names& inputs) {
    const std::string peak = inputs.emplace_back(steps_.let_once(
        "peak", fmt::format("CASE WHEN {} IS NOT NULL THEN {} END", sum_of(etas), sql_.greatest(etas)), etas));
    if (options_.kind == PredictionKind::label) {
      std::string cases;
      for (const auto& [k, eta] : std::views::enumerate(etas))
        cases += fmt::format("\n  WHEN {} THEN {}", eta, label(k));
      return {fmt::format("CASE {}{} END", peak, cases)};
    }
    Names odds;
    for (const std::string& eta : etas)
      odds.push_back(steps_.let_once("odds", exponential(fmt::format("{} - {}", eta, peak)), {eta, peak}));
    inputs.append_range(odds);
    const std::string total = inputs.emplace_back(steps_.let_once("total", sum_of(odds), odds));
    for (std::string& each : odds) each += " / " + total;
    return odds;
  }

  std::string linear_predictor(const Formula::Sum& sum) {
    Names terms{sql_.as_double(SqlWriter::number(sum.intercept))};
    Names inputs;
    for (const Formula::Slope& slope : sum.slopes) {
      const std::string value = slope.columns.size() == 1
                                    ? inputs.emplace_back(number(slope.columns[0], SqlWriter::number(slope.fill)))
                                    : product(slope, inputs);
      terms.push_back(fmt::format("{} * {}", SqlWriter::number(slope.coefficient), value));
    }
    for (const Formula::Lookup& lookup : sum.lookups) terms.push_back(inputs.emplace_back(effect(lookup)));
    if (!offset_.empty()) terms.push_back(inputs.emplace_back(offset_));
    if (!exposure_.empty())
      terms.push_back(fmt::format("CASE WHEN {0} > 0 THEN LN({0}) END", inputs.emplace_back(exposure_)));
    return model_.outputs() > 1 ? steps_.let_once("eta", sum_of(terms), inputs)
                                : steps_.let("eta", sum_of(terms), inputs);
  }

  /// A column that is no predictor, and whose missing cells nothing stands in for.
  std::string required_number(const std::string& name) {
    formula_.columns.push_back({.name = name});
    return number(std::ssize(formula_.columns) - 1, "NULL");
  }

  [[nodiscard]] std::string table_named(std::string_view name) const {
    Names parts;
    for (const auto part : std::views::split(name, '.')) parts.push_back(sql_.identifier(std::string_view(part)));
    if (name.empty() || std::ranges::contains(parts, sql_.identifier("")) || name.contains('\0')) {
      fail("the table name is {}; it must be TABLE or SCHEMA.TABLE", in_quotes(name));
    }
    return fmt::format("{}", fmt::join(parts, "."));
  }

  /// Qualified, because SQLite takes a bare "name" that matches no column for a string.
  [[nodiscard]] std::string column(std::string_view name) const { return "t." + sql_.identifier(name); }

  [[nodiscard]] std::string replaced(std::string text,
                                     std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) const {
    for (const auto& [from, to] : pairs)
      text = fmt::format("REPLACE({}, {}, {})", text, sql_.string(from), sql_.string(to));
    return text;
  }

  /// A column's text, in the form in which riata compares it.
  std::string cell(Index j, bool verbatim = false) {
    const std::string text = sql_.text_of(column(formula_.columns[j].name));
    return steps_.let("cell", verbatim ? text : sql_.trimmed(replaced(text, {{"\u00A0", " "}})));
  }

  std::string is_text(Index j) { return steps_.let("is_text", sql_.holds_text(column(formula_.columns[j].name))); }

  /// An expression, and the names that it uses.
  struct Reading {
    std::string value;       ///< NULL if the cell cannot be read.
    std::string is_missing;  ///< It comes first.
    Names inputs;
  };

  /// The cell of a column with a unit or a decimal comma, with a point, commas between thousands and a plain sign.
  std::string plain_number(Index j, const std::string& cell, const Notation& notation) {
    std::string bare = cell;
    if (!notation.unit.empty()) bare = sql_.trimmed(replaced(bare, {{notation.unit, ""}}));
    // A share without its % may be 0.1 or 10.
    if (notation.unit == "%")
      bare = fmt::format("CASE WHEN {} <> {} THEN {} END", replaced(cell, {{"%", ""}}), cell, bare);
    std::string plain = replaced(bare, {{"−", "-"}, {"\u202F", " "}, {"'", " "}});
    plain =
        notation.decimal == ',' ? replaced(plain, {{".", " "}, {",", "."}, {" ", ","}}) : replaced(plain, {{" ", ","}});
    const std::string text = is_text(j);
    plain = steps_.let("cell", fmt::format("CASE WHEN {} THEN {} ELSE {} END", text, plain, bare), {text, cell});
    return steps_.let("cell",
                      fmt::format("CASE WHEN {0} LIKE '(%)' THEN {1} WHEN {0} LIKE '%-' THEN {2} ELSE {0} END", plain,
                                  sql_.joined("'-'", fmt::format("SUBSTR({0}, 2, LENGTH({0}) - 2)", plain)),
                                  sql_.joined("'-'", fmt::format("SUBSTR({0}, 1, LENGTH({0}) - 1)", plain))),
                      {plain});
  }

  /// The cell as a value of this kind, by the conventions of the model's training files.
  Reading read(Index j, const std::string& cell, Kind kind) {
    const auto saved = model_.conventions.notations.find(formula_.columns[j].name);
    const Notation notation = saved == model_.conventions.notations.end() ? Notation{} : saved->second;
    Reading reading{.is_missing = fmt::format("{0} IS NULL OR {0} IN ({1})", cell, fmt::join(missing_, ", ")),
                    .inputs = {cell}};
    if (kind == Kind::date && notation.date_order == DateOrder::automatic) {
      reading.value = sql_.days_in(cell);
    } else if (kind == Kind::date) {
      // An afternoon is twelve hours west of the morning, and each half of the day starts with its hour 12.
      const std::string date = sql_.year_first(cell, notation.date_order);
      reading.inputs.push_back(steps_.let("cell", replaced(date, {{" AM", ""}, {" PM", "-12:00"}}), {cell}));
      reading.value = fmt::format("{} - CASE WHEN {} LIKE '% 12:% _M' THEN 0.5 ELSE 0 END",
                                  sql_.days_in(reading.inputs.back()), cell);
    } else {
      if (!notation.unit.empty() || notation.decimal == ',') reading.inputs.push_back(plain_number(j, cell, notation));
      const std::string number = sql_.number_in(reading.inputs.back(), notation != Notation{});
      reading.value = kind == Kind::number
                          ? fmt::format("CASE {} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {} END", cell, number)
                          : fmt::format(
                                "CASE WHEN LOWER({0}) IN ('true', 't', 'yes', 'y') THEN 1 "
                                "WHEN LOWER({0}) IN ('false', 'f', 'no', 'n') THEN 0 ELSE {1} END",
                                cell, number);
    }
    Names codes;
    if (kind == Kind::number) codes.append_range(formula_.missing_numbers | std::views::transform(&SqlWriter::number));
    for (const std::string& spelling : model_.conventions.missing) {
      if (const auto day = parse_cell(spelling, kind); day && kind == Kind::date)
        codes.push_back(SqlWriter::number(*day));
    }
    if (!codes.empty()) reading.is_missing += fmt::format(" OR {} IN ({})", reading.value, fmt::join(codes, ", "));
    return reading;
  }

  const Reading& reading_of(Index j) {
    const auto [entry, is_new] = readings_.try_emplace(j);
    if (is_new) entry->second = read(j, cell(j), formula_.columns[j].kind);
    return entry->second;
  }

  /// NULL if the cell cannot be read, and so is then the sum.
  std::string number(Index j, std::string_view fill) {
    const Reading& reading = reading_of(j);
    Names inputs = reading.inputs;
    std::string value = fmt::format("CASE WHEN {} THEN {}\n    ELSE {} END", reading.is_missing, fill, reading.value);
    std::string stored = sql_.stored_number(column(formula_.columns[j].name));
    if (!stored.empty() && formula_.columns[j].kind == Kind::number && short_cuts_) {
      for (const double code : formula_.missing_numbers)
        stored = fmt::format("NULLIF({}, {})", stored, SqlWriter::number(code));
      value = fmt::format("COALESCE({}, {})", inputs.emplace_back(steps_.let("stored", stored)), value);
    }
    return steps_.let("x", value, inputs);
  }

  std::string product(const Formula::Slope& slope, Names& inputs) {
    Names values;
    Names gaps;
    for (const Index j : slope.columns) {
      const Reading& reading = reading_of(j);
      values.push_back(inputs.emplace_back(number(j, SqlWriter::number(0))));
      gaps.push_back(inputs.emplace_back(steps_.let("missing", reading.is_missing, reading.inputs)));
    }
    return fmt::format("({} + CASE WHEN {} THEN {} ELSE 0 END)", fmt::join(values, " * "), fmt::join(gaps, " OR "),
                       SqlWriter::number(slope.fill));
  }

  /// Two long ids may be one double, so they match by their digits alone.
  [[nodiscard]] std::string cases_by_text(const Formula::Lookup& lookup, const std::string& text, bool ids_only) const {
    std::map<double, Names> literals;
    for (const Formula::Level& level : lookup.levels) {
      if (!ids_only || level.long_id) literals[level.effect].push_back(sql_.string(level.text));
    }
    return cases_of(text, literals);
  }

  /// Clauses that match the levels which spell a value of this kind, however the cell spells it.
  static std::string cases_by_value(const Formula::Lookup& lookup, const std::string& value, Kind kind) {
    std::map<double, Names> literals;
    for (const Formula::Level& level : lookup.levels) {
      const std::optional<double> parsed = parse_cell(level.text, kind);
      if (!parsed || level.long_id) continue;
      literals[level.effect].push_back(
          SqlWriter::number(kind == Kind::date ? std::round(*parsed * milliseconds_per_day) : *parsed));
    }
    return cases_of(kind == Kind::date ? fmt::format("ROUND({} * {})", value, milliseconds_per_day) : value, literals);
  }

  std::string effect(const Formula::Lookup& lookup) {
    const Index j = lookup.column;
    const Kind kind = formula_.columns[j].kind;
    Names inputs;
    std::string cases;
    if (kind != Kind::text) {
      const Reading& reading = reading_of(j);
      inputs = reading.inputs;
      const std::string value = inputs.emplace_back(steps_.let("x", reading.value, reading.inputs));
      cases = fmt::format("WHEN {} THEN {}\n    WHEN {} IS NULL THEN NULL{}", reading.is_missing,
                          SqlWriter::number(lookup.missing), value,
                          cases_by_text(lookup, reading.inputs.front(), true) + cases_by_value(lookup, value, kind));
    } else {
      const std::string text = inputs.emplace_back(cell(j, lookup.verbatim));
      cases = fmt::format("WHEN {} IS NULL THEN {}{}", text, SqlWriter::number(lookup.missing),
                          cases_by_text(lookup, text, false));
      // The number 7 is the level 007, but the text 7 is not. Dates are stored as text too.
      for (const Kind spelt : {Kind::boolean, Kind::date}) {
        if (cases_by_value(lookup, text, spelt).empty()) continue;
        Reading reading = read(j, text, spelt);
        if (spelt != Kind::date) {
          reading.value =
              fmt::format("CASE WHEN NOT {} THEN {} END", reading.inputs.emplace_back(is_text(j)), reading.value);
        }
        cases += cases_by_value(lookup, inputs.emplace_back(steps_.let("x", reading.value, reading.inputs)), spelt);
      }
    }
    return steps_.let("effect", fmt::format("CASE {}\n    ELSE {} END", cases, SqlWriter::number(lookup.unseen)),
                      inputs);
  }

  const Model& model_;
  const SqlOptions& options_;
  Formula formula_;
  SqlWriter sql_;
  bool short_cuts_;
  Names missing_;  ///< As literals.
  Steps steps_;
  std::map<Index, Reading> readings_;  ///< By column.
  std::string offset_;                 ///< The name of its value, or empty. So is the next.
  std::string exposure_;
};

}  // namespace

std::string export_sql(const Model& model, std::string_view table, const SqlOptions& options) {
  return QueryWriter(model, options).query(table);
}

}  // namespace riata
