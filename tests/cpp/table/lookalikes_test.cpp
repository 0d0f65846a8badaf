#include "table/lookalikes.hpp"

#include <gtest/gtest.h>

namespace riata::test {
namespace {

TEST(Lookalikes, AreNumbersAndDatesAsPeopleWriteThem) {
  for (const char* text : {"1.5", "<0.1", "1e-3", "12 km/h", "USD 1.37", "R$ 5", "Rs. 5", "€3", "Jan-24",
                           "2015-01-01 00:00:00 EST", "Monday, March 3rd 2015 6:00 PM CET"}) {
    EXPECT_TRUE(looks_like_value(text)) << text;
  }
  for (const char* text :
       {"", "-", "n.d.", "May", "A12", "SKU123", "store 7", "12 High Street", "(0, 10]", "3fa8-5c"}) {
    EXPECT_FALSE(looks_like_value(text)) << text;
  }
}

}  // namespace
}  // namespace riata::test
