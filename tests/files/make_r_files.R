# Writes the invented files that only R can: run it in this folder, with haven and bit64 installed.
day <- as.Date("2024-01-30") + 0:3
visits <- data.frame(
  count = c(1L, NA, 3L, 4L),
  grade = ordered(c("low", NA, "high", "low"), c("low", "high")),
  city = c("Zürich", NA, "Oslo", "Oslo"),
  day = day,
  instant = as.POSIXct(format(day), tz = "UTC"),
  key = bit64::as.integer64("100000000000000000") + 0:3,
  row.names = letters[1:4]
)
visits$calendar <- strptime(format(day), "%Y-%m-%d", tz = "UTC")
visits$scaled <- scale(c(0, 2, 4, 6), scale = FALSE)
visits$sex <- haven::labelled_spss(c(1, 2, 9, 1), c(male = 1, female = 2, refused = 9), na_values = 9)
study <- list(
  counts = matrix(1:6, 2, dimnames = list(c("g1", "g2"), c("s1", "s2", "s3"))),
  samples = data.frame(sample = c("s3", "s1", "s2"), y = c(0, 1, 1))
)
fit <- lm(y ~ x, data.frame(x = 1:50, y = (1:50) %% 7))
double <- function(x) 2 * x
save(fit, double, study, visits, file = "workspace.RData")

haven::write_sas(data.frame(dose = c(0, 1.5, NA, 3), day = day), "visits.sas7bdat")
system("gzip -nf visits.sas7bdat")
