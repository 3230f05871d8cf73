// One pass over a table that finds its bounds and its bad rows.
#include "launch.hpp"
#include "spatial/entries.hpp"
#include "spatial/table.hpp"

namespace kk {
namespace {

struct Findings {
  kk_survey survey = {{infinity, infinity, infinity},
                      {-infinity, -infinity, -infinity},
                      infinity,
                      INT64_MAX,
                      INT64_MAX,
                      0};

  KK_ANYWHERE void join(const Findings &other) {
    for (int d = 0; d < KK_MAX_DIMENSIONS; d++) {
      survey.low[d] = lesser(survey.low[d], other.survey.low[d]);
      survey.high[d] = greater(survey.high[d], other.survey.high[d]);
    }
    survey.smallest = lesser(survey.smallest, other.survey.smallest);
    survey.first_nan = lesser(survey.first_nan, other.survey.first_nan);
    survey.first_outside = lesser(survey.first_outside, other.survey.first_outside);
    survey.nan_count += other.survey.nan_count;
  }
};

struct Survey {
  Table table;
  double limits[KK_MAX_DIMENSIONS];

  KK_KERNEL void operator()(Span span, Findings &findings) const {
    kk_survey &found = findings.survey;
    for (int64_t row = span.begin; row < span.end; row += span.step) {
      // Loaded before any branch, so that they are on their way together.
      const double values[] = {table.at(row, 0), table.at(row, 1), table.at(row, 2)};
      KK_UNROLL
      for (int d = 0; d < KK_MAX_DIMENSIONS; d++) {
        const double value = values[d];
        if (fabs(value) <= limits[d]) {
          found.low[d] = lesser(found.low[d], value);
          found.high[d] = greater(found.high[d], value);
          found.smallest = lesser(found.smallest, value == 0 ? infinity : fabs(value));
        } else if (std::isnan(value)) {
          found.first_nan = lesser(found.first_nan, row);
          found.nan_count++;
        } else {
          found.first_outside = lesser(found.first_outside, row);
        }
      }
    }
  }
};

#ifdef __CUDACC__
constexpr int survey_team = 256, most_rows_for_a_team = 16 * survey_team;

struct SurveyInTeams {
  Survey surveys[KK_MOST_SURVEYS];
  Findings *results;

  KK_KERNEL void operator()(Team team) const {
    using Reduce = TeamReduce<Findings, survey_team>;
    __shared__ Reduce::TempStorage storage;
    const Survey own = surveys[team.index];
    Findings findings;
    own(Span{team.thread, own.table.rows, survey_team}, findings);
    findings = Reduce(storage).Reduce(findings, [](Findings a, const Findings &b) {
      a.join(b);
      return a;
    });
    if (team.thread == 0)
      results[team.index] = findings;
  }
};

// Gives false, having done nothing, if a table is too long for one team.
bool survey_in_teams(const Call &call, const kk_surveys &surveys) {
  SurveyInTeams body{{}, static_cast<Findings *>(mailbox())};
  for (int i = 0; i < surveys.count; i++) {
    const double *limits = surveys.limits[i];
    body.surveys[i] = {Table::of(surveys.tables[i]->array), {limits[0], limits[1], limits[2]}};
    if (body.surveys[i].table.rows > most_rows_for_a_team)
      return false;
  }
  for_teams<survey_team>("kk.survey", surveys.count, body);
  finish(call);
  for (int i = 0; i < surveys.count; i++)
    surveys.tables[i]->survey = body.results[i].survey;
  return true;
}
#endif

} // namespace

kk_survey survey_table(const Call &call, const Table &table, const double *limits) {
  const Survey body{table, {limits[0], limits[1], limits[2]}};
  return reduce_spans<Findings>(call, "kk.survey", table.rows, body).survey;
}

void survey(const Call &call, const double *limits, kk_surveyed *table) {
  table->survey = survey_table(call, Table::of(table->array), limits);
}

void survey_together(const Call &call, const kk_surveys *surveys) {
#ifdef __CUDACC__
  if (survey_in_teams(call, *surveys))
    return;
#endif
  for (int i = 0; i < surveys->count; i++)
    survey(call, surveys->limits[i], surveys->tables[i]);
}

} // namespace kk
